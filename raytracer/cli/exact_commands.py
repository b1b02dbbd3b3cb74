"""`raytracer exact` and `compare`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from raytracer.cli import options
from raytracer.cli.reports import UNDECIDED, UNWRITTEN, finish, report_folder, save_report
from raytracer.errors import InputError

if TYPE_CHECKING:
    from raytracer.scene.loading import Scene


def add_parsers(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "exact",
        help="work out the noise-free picture of a scene's direct light",
        description="Work out the noise-free picture of a scene's direct light, in double precision. "
        "A pixel with no exact answer is NaN in a float file, and hatched in any other.",
    )
    parser.set_defaults(run=_exact)
    options.add_scene_arguments(parser, is_sampled=False)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        action="append",
        metavar="FILE",
        help="may be repeated (default: renders/NAME-exact.exr and .png); only .npy keeps all 64 bits",
    )
    parser.add_argument(
        "--centre", "--center", action="store_true", help="the value at each pixel's centre, not its mean"
    )
    parser.add_argument(
        "--error",
        type=options.percentage,
        metavar="P%",
        help="what each pixel aims at (default: 0.01%%); a looser aim is quicker",
    )
    parser.add_argument(
        "--bounds", type=Path, metavar="FILE", help="also write each pixel's error bound, to a float file"
    )
    parser.add_argument(
        "--time", type=options.seconds, metavar="TIME", help="give up early if it would take longer, such as 5m"
    )
    _add_shared_arguments(parser)

    parser = commands.add_parser(
        "compare",
        help="judge any renderer's image against the exact picture, or against another image",
        description="Judge any renderer's image against a scene's exact picture, or against another image, and name "
        f"the usual mistakes. Exits with 1 if they differ, and with {UNDECIDED} if the image is too noisy to tell.",
    )
    parser.set_defaults(run=_compare)
    parser.add_argument("image", metavar="IMAGE", help="PNG, PPM, JPEG, EXR, PFM, .npy and more")
    options.add_scene_arguments(
        parser, is_sampled=False, described=("SCENE-OR-IMAGE", "a scene file, or another image")
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FOLDER", help="for the report (default: renders/IMAGE-compare)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, and write a report only if -o is given")
    parser.add_argument(
        "--tolerance",
        type=options.percentage,
        metavar="P%",
        help="the bias to let pass, beyond what noise explains (default: 0.3%%)",
    )
    _add_shared_arguments(parser)


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--size", type=options.pair_of(int, "x", "WxH"), metavar="WxH", help="in place of the scene's own"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress bar")


def _scene_from(arguments: argparse.Namespace) -> "Scene":
    size = dict(zip(("image.width", "image.height"), arguments.size or (), strict=False))
    return options.open_scene(arguments.scene, options.changes_from(arguments) | size, arguments)


def _exact(arguments: argparse.Namespace) -> int:
    from raytracer.analysis.exact import exact
    from raytracer.assets.image_output import FLOAT_ENDINGS, check_writable
    from raytracer.assets.outputs import check_replaces_none

    scene = _scene_from(arguments)
    paths = arguments.output or [Path("renders", f"{scene.name}-exact{ending}") for ending in (".exr", ".png")]
    bounds = [arguments.bounds] if arguments.bounds else []
    if bounds and (arguments.bounds.suffix.lower() not in FLOAT_ENDINGS or arguments.bounds in paths):
        raise InputError(f"--bounds {arguments.bounds}: needs a float file of its own, such as bounds.exr")
    for path in (*paths, *bounds):
        check_writable(path)
    check_replaces_none((*paths, *bounds), scene.files.sources)
    aim = {"time_limit": arguments.time} | ({} if arguments.error is None else {"error": arguments.error})
    picture = exact(scene, centre=arguments.centre, threads=arguments.threads, progress=not arguments.quiet, **aim)
    written = [*map(picture.save, paths), *map(picture.save_bounds, bounds)]
    print(f"Wrote {', '.join(map(str, written))}: {picture!r}")
    for note in picture.notes():
        options.report(note)
    return 0


def _compare(arguments: argparse.Namespace) -> int:
    from raytracer.analysis.comparing.run import compare, names_a_scene

    has_scene = names_a_scene(arguments.scene)
    if not has_scene and (arguments.set or arguments.size or arguments.bounces):
        raise InputError(f"--set, --size and --bounces change a scene, but {arguments.scene} is taken for an image")
    reference = _scene_from(arguments) if has_scene else arguments.scene
    folder = (
        report_folder(arguments, f"{Path(arguments.image).stem}-compare")
        if arguments.output or not arguments.json
        else None
    )
    slack = {} if arguments.tolerance is None else {"tolerance": arguments.tolerance}
    result = compare(arguments.image, reference, threads=arguments.threads, progress=not arguments.quiet, **slack)
    status = UNDECIDED if result.passed is None else int(not result.passed)
    if folder and not arguments.json:
        return finish(result, folder, status)
    print(result.to_json(), end="")
    return UNWRITTEN if folder and not save_report(result, folder)[1] else status
