"""Choose a reader by a file's content, and a writer by its ending."""

import re
from pathlib import Path

from brdf.errors import BrdfError
from brdf.formats import astm, bird, columns, fred, merl, npz, pbrt, rgl, zemax
from brdf.formats.options import Options
from brdf.formats.sheets import lines_of, reading
from brdf.models.measured import Measured
from brdf.models.table import Table
from brdf.tables.building import build
from rayjit.files import replacing

_WRITERS = {".npz": npz.write, ".csv": columns.write}
_NOT_READ = {
    "Speos (OPTIS)": rb"\AOPTIS",
    "WINDOW and Radiance XML": rb"<WindowElement",
    "LightTools": rb"(?ms)^AOI\s.*^POI\s",
}


def read(path: str | Path, options: Options) -> Measured:
    with reading(path) as data:
        if data.startswith(rgl.MAGIC):
            options.refuse("an RGL file")
            return rgl.read(data)
        if data.startswith(npz.MAGIC):
            options.refuse("an .npz table")
            return npz.read(data)
        if merl.recognises(data):
            options.refuse("a MERL file")
            return merl.read(data)
        for name, signature in _NOT_READ.items():
            if re.search(signature, data[:4096]):
                raise BrdfError(f"{name} files cannot be read; export the measurement as Zemax .bsdf or as CSV")
        return _read_text(lines_of(data), options)


def _read_text(lines: list[str], options: Options) -> Measured:
    if zemax.recognises(lines):
        options.refuse("a Zemax file")
        return zemax.read(lines)
    if bird.recognises(lines):
        samples = bird.read(lines, options)
    elif fred.recognises(lines):
        samples = fred.read(lines, options)
    elif astm.recognises(lines):
        samples = astm.read(lines, options)
    elif not options.columns and pbrt.recognises(lines):
        samples = pbrt.read(lines, options)
    else:
        samples = columns.read(lines, options)
    return build(samples, options.symmetry, question_azimuth=options.specular_azimuth is None)


def check_ending(path: str | Path) -> None:
    if Path(path).suffix.lower() not in _WRITERS:
        raise BrdfError(f"{path}: a table is written as {' or '.join(_WRITERS)}")


def write(table: Table, path: str | Path) -> None:
    try:
        with replacing(path) as scratch:
            _WRITERS[Path(path).suffix.lower()](table, scratch)
    except OSError as error:
        raise BrdfError(f"{path}: cannot write it: {error.strerror}") from None
