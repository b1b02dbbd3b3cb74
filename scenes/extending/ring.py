"""A light of one's own: a thin ring, each point of which shines alike in all directions."""

import numpy as np

from rayjit.language import inline, splat
from rayjit.vectors import cos_turns, sin_turns
from raytracer import extending as rt
from raytracer.analysis import reference


class RingEmitter(rt.Emitter):
    dimensions = 1

    @inline
    def sample(self, light: rt.Light, context: rt.LightSampleContext, numbers: rt.Numbers) -> rt.LightSamples:
        x, y = cos_turns(numbers.u) * light.half.x, sin_turns(numbers.u) * light.half.y
        return rt.untextured_samples(rt.seen_from(context, x, y, splat(0.0)), splat(1.0), splat(0.0))


@rt.LIGHTS.register("ring")
class Ring(rt.Aimed):
    """A filament bent into a circle."""

    dimensions = 1
    radius: rt.NonNegative = 0.5

    def body(self, files: rt.Files) -> rt.Body:
        return rt.Body(RingEmitter, self.position, self.axes, (self.radius, self.radius, 0))


@reference.LIGHT_REFERENCES.register("ring")
class RingReference(reference.LocalLightReference):
    """Optional: it gives `measure` and `converge` their exact values."""

    def half_extents(self) -> np.ndarray:
        return self.light.axes * [[1], [1], [0]] * self.light.radius

    def illuminate_extended(self, receiver: reference.Receiver, offset: np.ndarray) -> None:
        # An even sum round a circle converges very fast, unless a shadow cuts it.
        turns = np.linspace(0, 2 * np.pi, 4096, endpoint=False)
        offsets = offset + np.column_stack([np.cos(turns), np.sin(turns)]) @ self.half_axes[:2]
        distances = np.linalg.norm(offsets, axis=1)
        hidden = receiver.world.blocked(receiver.position, offsets / distances[:, None], distances)
        if receiver.shadows and hidden.any() and not hidden.all():
            raise reference.NoReference("a shadow's edge crosses the ring")
        self.illuminate_from_points(receiver, offsets)
