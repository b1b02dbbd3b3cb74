"""Opening and saving files. The readers are imported on first use, which keeps `import brdf` quick."""

from collections.abc import Sequence
from pathlib import Path

from brdf.base import Brdf, require_brdf
from brdf.colour import Spectrum
from brdf.models.measured import Measured
from brdf.models.table import Table
from brdf.tables.tabulating import tabulate


def load(
    path: str | Path,
    *,
    columns: Sequence[str] | None = None,
    angle_unit: str | None = None,
    wavelength_unit: str | None = None,
    quantity: str | None = None,
    specular_azimuth: float | None = None,
    symmetry: str | None = None,
) -> Measured:
    """Open a measured or tabulated BRDF, whose format is told from its content. Show its `notices` to the user.

    The keywords are for files that do not say: `columns` names them in the file's order; `angle_unit` is "degrees" or
    "radians"; `wavelength_unit` "nm" or "um"; `quantity` "f", "f_cos" or "pi_f"; `specular_azimuth` 180 or 0;
    `symmetry` "none", "isotropic", "mirror" or "isotropic_mirror".
    """
    from brdf.formats import choosing
    from brdf.formats.options import Options

    return choosing.read(path, Options(columns, angle_unit, wavelength_unit, quantity, specular_azimuth, symmetry))


def load_spectrum(path: str | Path, column: str | int | None = None) -> Spectrum:
    """Read wavelengths (nm or µm) and values. Among several columns of values, name one, or count it from 1."""
    from brdf.formats import spectra

    return spectra.read(path, column)


def save(model: Brdf, path: str | Path) -> None:
    """Write `.npz` or `.csv`. A BRDF that is not a table is first tabulated, on the usual axes."""
    from brdf.formats import choosing

    require_brdf(model)
    choosing.check_ending(path)
    choosing.write(model if isinstance(model, Table) else tabulate(model), path)
