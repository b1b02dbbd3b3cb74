"""`raytracer brdf`: the workbench on the command line. `brdf` is imported late, so that `--help` is quick."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from brdf import Brdf

_SOURCE = "a BRDF file, or a material as in a scene: '{type: phong, exponent: 40}'"
_MODELS = "lambertian", "phong", "blinn", "ggx"
_PANELS = "lobes", "albedo", "weight", "spectrum", "map", "ball"
_FILE_OPTIONS = "columns", "angle_unit", "wavelength_unit", "quantity", "specular_azimuth", "symmetry"


def add_parser(commands: Any) -> None:
    summary = "inspect, plot, check, convert and fit BRDFs"
    workbench = commands.add_parser("brdf", help=summary, description=summary)
    actions = workbench.add_subparsers(dest="action", required=True, metavar="ACTION")

    def add(name: str, run: Any, purpose: str, several: bool) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=purpose, description=purpose)
        parser.add_argument("sources", nargs="+" if several else 1, metavar="BRDF", help=_SOURCE)
        parser.set_defaults(run=run)
        _add_file_options(parser)
        return parser

    add("info", _info, "say what a BRDF holds and how much it reflects", True)
    plot = add("plot", _plot, "draw lobes, albedo, W(θ), spectrum, a hemisphere map and a ball", True)
    plot.add_argument("-o", "--output", type=Path, help="PNG, SVG or PDF (default: renders/NAME-brdf.png)")
    plot.add_argument("--panels", type=_names, default=_PANELS, help=f"some of {','.join(_PANELS)}")
    plot.add_argument("--theta", type=float, default=45, help="the light's zenith angle (default: 45)")
    plot.add_argument("--phi", type=float, default=0, help="the light's azimuth (default: 0)")
    plot.add_argument("--wavelength", type=float, metavar="NM", help="show this wavelength instead of luminance")
    add("check", _check, "test for negative values, reciprocity, energy and coverage (exit status 1 on failure)", True)
    convert = add("convert", _convert, "write a BRDF as a table", False)
    convert.add_argument("target", type=Path, metavar="TABLE", help="the .npz or .csv file to write")
    convert.add_argument("-o", "--output", action="store_true", help="may stand before TABLE, as in other commands")
    convert.add_argument("--layout", choices=["plain", "half_vector"], help="resample to this layout")
    convert.add_argument("--nodes", type=int, nargs=4, metavar="N", help="resample to this many nodes on each axis")
    fit = add("fit", _fit, "fit formulas, and print each as a material with its error, best first", False)
    fit.add_argument("--model", type=str.lower, choices=_MODELS, help="only this formula")
    fit.add_argument("--schlick", action="store_true", help="give Phong and Blinn Schlick's W(θ)")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _add_file_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for files that do not say")
    group.add_argument("--columns", type=_names, metavar="NAMES", help="in order, such as theta_l,theta_v,skip,value")
    group.add_argument("--angle-unit", choices=["degrees", "radians"])
    group.add_argument("--wavelength-unit", choices=["nm", "um"])
    group.add_argument("--quantity", choices=["f", "f_cos", "pi_f"], help="what the values are (default: f)")
    group.add_argument("--specular-azimuth", type=int, choices=[180, 0], help="φv − φl in the mirror direction")
    group.add_argument("--symmetry", choices=["none", "isotropic", "mirror", "isotropic_mirror"])


def _is_formula(source: str) -> bool:
    return source.lstrip().startswith("{")


def _open(source: str, arguments: argparse.Namespace) -> "Brdf":
    import brdf

    if _is_formula(source):
        return _formula(source)
    model = brdf.load(source, **{name: getattr(arguments, name) for name in _FILE_OPTIONS})
    _show_notices(source, model)
    return model


def _show_notices(name: str | Path, model: "Brdf") -> None:
    for notice in model.notices:
        print(f"{name}: note: {_printable(notice)}", file=sys.stderr)


def _formula(text: str) -> "Brdf":
    from dataclasses import fields

    from brdf import BrdfError
    from brdf.workbench.fitting import MODELS
    from raytracer.errors import SceneError
    from raytracer.scene.yaml_text import parse

    try:
        settings = dict(parse(text, "the formula"))
        model = MODELS.get(str(settings.pop("type", "")).lower())
        if model is None:
            raise BrdfError(f"type must be one of {', '.join(MODELS)}")
        known = [field.name for field in fields(model)]
        if unknown := [key for key in settings if key not in known]:
            raise BrdfError(f"{unknown[0]!r} is not one of its keys, which are {', '.join(known)}")
        return model(**settings)
    except SceneError as error:
        raise BrdfError(f"{text}: this is not YAML: {getattr(error, 'problem', error)}") from None
    except BrdfError as error:
        raise BrdfError(f"{text}: {error}") from None
    except (TypeError, ValueError):
        raise BrdfError(f"{text}: its values must be numbers") from None


def _printable(text: str) -> str:
    """A file's own words must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _info(arguments: argparse.Namespace) -> int:
    import brdf

    for source in arguments.sources:
        lines = brdf.info(_open(source, arguments))
        width = max(map(len, lines))
        print(source, *(f"  {label:{width}}  {_printable(text)}" for label, text in lines.items()), sep="\n")
    return 0


def _plot(arguments: argparse.Namespace) -> int:
    import brdf

    models: dict[str, Brdf] = {}
    for place, source in enumerate(arguments.sources, start=1):
        model = _open(source, arguments)
        name = type(model).__name__.lower() if _is_formula(source) else Path(source).stem
        models[f"{name} ({place})" if name in models else name] = model
    output = arguments.output or Path("renders", f"{next(iter(models))}-brdf.png")
    light = {name: getattr(arguments, name) for name in ("theta", "phi", "wavelength")}
    brdf.plot(models, output, panels=arguments.panels, **light)
    print(f"Wrote {output}")
    return 0


def _check(arguments: argparse.Namespace) -> int:
    import brdf

    failed = False
    for source in arguments.sources:
        findings = brdf.check(_open(source, arguments))
        print(source)
        for name, passed, detail in findings:
            print(f"  {'ok' if passed else 'FAILED':6}  {name:15}  {detail}")
            failed |= not passed
    return int(failed)


def _convert(arguments: argparse.Namespace) -> int:
    import brdf

    source = arguments.sources[0]
    output = arguments.target
    model = _open(source, arguments)
    if not _is_formula(source) and output.exists() and output.samefile(source):
        raise brdf.BrdfError(f"{output}: this would replace the file that is being converted; choose another name")
    if arguments.layout or arguments.nodes or not isinstance(model, brdf.Table):
        layout = arguments.layout or (model.layout if isinstance(model, brdf.Table) else "half_vector")
        model = brdf.tabulate(model, layout=layout, axes=arguments.nodes)
        _show_notices(output, model)
    brdf.save(model, output)
    print(f"Wrote {output}")
    return 0


def _fit(arguments: argparse.Namespace) -> int:
    import brdf

    source = _open(arguments.sources[0], arguments)
    names = [arguments.model] if arguments.model else _MODELS
    for found in sorted((brdf.fit(source, name, schlick=arguments.schlick) for name in names), key=lambda f: f.error):
        print(f"{found.material['type']}: {found.yaml}  # error: {found.error:.1%} of the reflected light")
    return 0
