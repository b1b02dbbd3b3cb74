"""A panel, or with a `texture` a screen."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from raytracer.analysis.reference.flat_light import FlatLightReference
from raytracer.analysis.reference.light import LIGHT_REFERENCES
from raytracer.analysis.reference.outlines import box_points
from raytracer.analysis.reference.sources import Panel
from raytracer.analysis.reference.windows import SQUARE
from raytracer.assets.images import as_floats


@LIGHT_REFERENCES.register("rectangle")
class RectangleReference(FlatLightReference):
    def half_extents(self) -> np.ndarray:
        return self.light.axes * np.array([*self.light.size, 0])[:, None] / 2

    def projected_area(self) -> float:
        return float(np.prod(self.light.size))

    def outline(self) -> np.ndarray:
        return self.half_sides * SQUARE

    def extended_source(self) -> Panel:
        return Panel(self.outline(), self._image if self.light.texture else None)

    def outline_points(self, offset: np.ndarray) -> np.ndarray:
        return offset + box_points(self.half_axes)

    def grid_points(self) -> np.ndarray:
        return super().grid_points() if self.light.texture else self.cell_centres(self.light.grid)

    @property
    def point_source_order(self) -> int:
        return 1 if self.light.texture else 2

    @property
    def mean_tint(self) -> np.ndarray | float:
        return self._image.mean(axis=(0, 1)) if self.light.texture else 1

    @property
    def texture(self) -> Callable[[np.ndarray], np.ndarray] | None:
        return (lambda places: _texels(self._image, places / self.half_sides)) if self.light.texture else None

    @cached_property
    def _image(self) -> np.ndarray:
        return as_floats(
            self.scene.files.picture(self.light.texture), srgb=not self.scene.description.is_classic
        ).astype(float)


def _texels(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bilinear, for places from −1 to 1 with y up."""
    from scipy.ndimage import map_coordinates

    at = [(1 - places[:, 1]) / 2 * image.shape[0] - 0.5, (1 + places[:, 0]) / 2 * image.shape[1] - 0.5]
    return np.column_stack([map_coordinates(image[..., c], at, order=1, mode="nearest") for c in range(3)])
