"""What a user may say about a file that does not say it itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from brdf.errors import BrdfError

CHOICES: dict[str, tuple[str | int, ...]] = {
    "angle_unit": ("degrees", "radians"),
    "wavelength_unit": ("nm", "um"),
    "quantity": ("f", "f_cos", "pi_f"),
    "specular_azimuth": (180, 0),
    "symmetry": ("none", "isotropic", "mirror", "isotropic_mirror"),
}


@dataclass(frozen=True)
class Options:
    columns: Sequence[str] | None = None
    angle_unit: str | None = None
    wavelength_unit: str | None = None
    quantity: str | None = None
    specular_azimuth: float | None = None
    symmetry: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise BrdfError(f"{name} must be one of {', '.join(map(str, choices))}, not {getattr(self, name)!r}")
        if isinstance(self.columns, str):
            raise BrdfError("columns must be a list of names")

    def refuse(self, form: str, *names: str) -> None:
        """Complain about these options, or about any, where a format leaves no room for them."""
        if given := [name for name in names or vars(self) if getattr(self, name) is not None]:
            raise BrdfError(f"{' and '.join(given)} cannot be set for {form}, whose format settles that")
