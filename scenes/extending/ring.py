"""A light of one's own: a thin ring, each point of which shines alike in all directions."""

from rayjit.language import inline, splat
from rayjit.vectors import cos_turns, sin_turns
from raytracer import extending as rt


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
