"""The sun: one direction, or a disc of them."""

import numpy as np

from raytracer.analysis.reference.bounds import FAR, Bounds
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.light import LIGHT_REFERENCES, POINTLIKE, CompactLightReference
from raytracer.analysis.reference.outlines import DISK_POINTS
from raytracer.analysis.reference.receivers import Receiver
from raytracer.analysis.reference.sources import Distant
from raytracer.analysis.reference.windows import Window, circle
from raytracer.scene import frames


@LIGHT_REFERENCES.register("directional")
class DirectionalReference(CompactLightReference):
    @property
    def size(self) -> float:
        return float(np.radians(self.light.angular_diameter)) * self.light.scale

    @property
    def bounds(self) -> Bounds:
        axes = frames.axes(np.negative(self.light.direction))
        sine = np.sin(self.size / 2)
        return Bounds(FAR * axes[2], FAR * axes * np.array([[sine], [sine], [1 - np.cos(self.size / 2)]]))

    def arrival_at(self, point: np.ndarray) -> tuple[np.ndarray, float]:
        return np.array(self.light.direction), np.inf

    def rays_to_outline(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sideways = DISK_POINTS * np.sin(self.size / 2)
        forward = np.sqrt(1 - (sideways**2).sum(axis=1).clip(0, 1))
        axes = frames.axes(np.negative(self.light.direction))
        return np.column_stack([sideways, forward]) @ axes, np.full(len(sideways), np.inf)

    def illuminate(self, receiver: Receiver) -> None:
        irradiance = self.colour * self.light.irradiance
        to_light = -frames.unit(self.light.direction)
        half_angle = self.size / 2
        if half_angle < POINTLIKE:
            return receiver.add_rays(to_light[None], np.array([np.inf]), irradiance)
        if half_angle > np.radians(89):
            raise NoReference("the sun fills the sky")
        window = Window(to_light, frames.axes(to_light), circle() * np.tan(half_angle), distant=True)
        receiver.add_windows(receiver.trim([window]), irradiance / (np.pi * np.sin(half_angle) ** 2))

    @property
    def strength(self) -> float:
        return self.light.irradiance

    def source(self) -> Distant:
        if self.size / 2 > np.radians(89):
            raise NoReference("the sun fills the sky")
        return Distant(-frames.unit(self.light.direction), self.size / 2 if self.size / 2 >= POINTLIKE else 0)
