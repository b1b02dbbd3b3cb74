"""Our own format: a numpy archive of a `Table`'s arrays, with a version. Nothing in it is pickled."""

import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from brdf.errors import BrdfError
from brdf.models.measured import MAX_VALUES, checked_values
from brdf.models.table import AXIS_NAMES, Table

MAGIC = b"PK\3\4", b"PK\5\6"  # the second is an empty archive
VERSION = 1


def write(table: Table, path: Path) -> None:
    arrays: dict[str, Any] = dict(zip(AXIS_NAMES[table.layout], table.axes, strict=True))
    optional = {"wavelengths": table.wavelengths, "measured": table.measured, "measured_values": table.measured_values}
    arrays |= {name: array for name, array in optional.items() if array is not None}
    with path.open("wb") as file:
        np.savez_compressed(file, brdf_version=VERSION, layout=table.layout, values=table.values, **arrays)


def read(data: bytes) -> Table:
    arrays = _arrays(data)
    version = arrays.get("brdf_version")
    if version is None:
        raise BrdfError("this archive is no BRDF table (it lacks brdf_version); if it is a spreadsheet, save it as CSV")
    if version.shape != () or version.item() != VERSION:
        raise BrdfError(f"the table has format version {str(version)[:40]}, but this program reads only {VERSION}")
    layout = str(arrays.get("layout"))
    if layout not in AXIS_NAMES:
        raise BrdfError(f"the table's layout {layout[:40]!r} is not known")
    if missing := [name for name in (*AXIS_NAMES[layout], "values") if name not in arrays]:
        raise BrdfError(f"the table lacks {', '.join(missing)}")
    table = Table([arrays[name] for name in AXIS_NAMES[layout]], arrays["values"], arrays.get("wavelengths"), layout)
    if "measured" in arrays:
        table.measured = checked_values("measured", arrays["measured"])
        if table.measured.shape[1:] != (4,):
            raise BrdfError("measured must have four angles a row")
        if "measured_values" in arrays:
            table.measured_values = checked_values("measured_values", arrays["measured_values"])
            if table.measured_values.shape not in ((len(table.measured), each) for each in (1, table.values.shape[-1])):
                raise BrdfError("measured_values must have a row for each of measured, and the table's channels")
    table.facts["format"] = f"npz, version {VERSION}"
    return table


def _arrays(data: bytes) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
            if sum(member.file_size for member in members) > 9 * MAX_VALUES:
                raise ValueError(f"it unpacks to more than the limit of {MAX_VALUES:,} numbers")
            return {
                member.filename.removesuffix(".npy"): np.lib.format.read_array(archive.open(member), allow_pickle=False)
                for member in members
            }
    except Exception as error:  # zipfile, zlib and numpy raise a dozen kinds between them
        raise BrdfError(f"the archive is damaged or cut off ({str(error)[:200]})") from None
