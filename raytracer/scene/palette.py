"""What a scene's colours mean, which depends on its lighting model."""

from typing import Any

import numpy as np

from brdf.colour import Spectrum, emission_to_rgb, observer
from brdf.lanes import ColourValue
from raytracer.assets.images import srgb_to_linear
from raytracer.scene.colours import Colour, Spectral
from raytracer.scene.files import Files
from raytracer.scene.values import Triple


class Palette:
    """Reads colours, and remembers the emitted spectra that it has seen."""

    def __init__(self, files: Files, is_classic: bool) -> None:
        self.files = files
        self.is_classic = is_classic
        self.decodes_srgb = not is_classic
        self.emitted: dict[Spectral, np.ndarray] = {}
        self.has_spectra = False

    def rgb(self, colour: Triple | str) -> Triple:
        if not isinstance(colour, str):
            return colour
        levels = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
        red, green, blue = (srgb_to_linear(levels) if self.decodes_srgb else levels).tolist()
        return red, green, blue

    def reflectance(self, colour: Colour) -> ColourValue:
        if not isinstance(colour, Spectral):
            return self.rgb(colour)
        self.has_spectra = True
        return self.files.spectrum(colour)

    def emission(self, colour: Colour) -> dict[str, Any]:
        """The fields of a `brdf.lanes.Colour`."""
        if not isinstance(colour, Spectral):
            return {"rgb": self.rgb(colour)}
        self.has_spectra = True
        if colour not in self.emitted:
            spectrum: Spectrum = self.files.spectrum(colour)
            levels = spectrum.as_emission()
            self.emitted[colour] = levels * (colour.luminance / (levels @ observer().luminance))
        return {"rgb": emission_to_rgb(self.emitted[colour]), "spectrum": self.emitted[colour]}
