"""A disk, perhaps of no size, whose points each shine in a cone."""

from functools import cached_property

import numpy as np

from raytracer.analysis.reference.emission import Pattern, polar_pattern
from raytracer.analysis.reference.light import LIGHT_REFERENCES
from raytracer.analysis.reference.lights.disk import DiskReference


@LIGHT_REFERENCES.register("spot")
class SpotReference(DiskReference):
    @cached_property
    def pattern(self) -> Pattern:
        light = self.light
        outer = float(np.radians(light.angle))
        inner = outer if light.inner_angle is None else float(np.radians(light.inner_angle))

        def curve(angles: np.ndarray) -> np.ndarray:
            fade = np.clip((outer - angles) / (outer - inner), 0, 1) if inner < outer else angles <= outer
            if light.fade == "gltf" and inner < outer:
                fade = np.clip((np.cos(angles) - np.cos(outer)) / (np.cos(inner) - np.cos(outer)), 0, 1) ** 2
            return fade * np.maximum(np.cos(angles), 0) ** light.exponent

        return polar_pattern(light.axes, curve, [inner, min(outer, np.pi / 2), outer])
