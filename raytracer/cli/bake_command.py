"""`raytracer bake`"""

import argparse
from typing import Any

from raytracer.cli.options import add_scene_arguments, report, scene_from


def add_parser(commands: Any) -> None:
    summary = "write a light map for each object, and a scene that uses them"
    parser = commands.add_parser("bake", help=summary, description=summary.capitalize() + ".")
    add_scene_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FOLDER", help="default: renders/NAME-baked")
    add("--resolution", type=int, metavar="N", help="the longer side of each map (default: to suit the camera's view)")
    add("--samples", type=int, metavar="N", help="paths a texel (default: 16, or 256 with bounces)")
    add("--overwrite", action="store_true", help="replace an earlier bake in that folder")
    add("-q", "--quiet", action="store_true", help="no progress bar")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from raytracer.baking.baker import bake

    options = {key: getattr(arguments, key) for key in ("resolution", "samples", "overwrite", "threads")}
    baked = bake(scene_from(arguments), arguments.output, progress=not arguments.quiet, **options)
    for name, reason in baked.left_live.items():
        report(f"notice: {name} is not baked: {reason}")
    print(baked)
    return 2 if baked.is_spare else 0
