"""A line along z: evenly by length, or from nearby evenly by the angle that it subtends. No ray ever meets it."""

from rayjit.language import Vec, atan2, inline, maximum, minimum, noinline, splat, sqrt
from rayjit.vectors import TWO_PI, Vecs, cos_turns, length, sin_turns
from raytracer.lights.emitters import Emitter
from raytracer.lights.records import BY_ANGLE, Light, LightSampleContext, LightSamples, settle, untextured_samples
from raytracer.lights.sections import Body, Segment, along
from raytracer.sampling.sequences import Numbers
from raytracer.scene.files import Files
from raytracer.scene.lights import LIGHTS

NEAR = 0.25
RESOLVABLE = 0.02  # below this half-length over distance, differences of angles lose precision


@inline
def widened(apart: Vec, place: float, half: float) -> Vec:
    """The distance from the line to sample by: its own, but not so small beyond an end that the angles all agree."""
    return maximum(apart, max(0.5 * (abs(place) - half), 1e-5 * half))


@noinline
def angles(apart: Vec, place: float, half: float) -> tuple[Vec, Vec]:
    """Towards the line's start, and across its length."""
    start = atan2(splat(-half - place), apart)
    return start, atan2(splat(half - place), apart) - start


@inline
def weight_by_angle(apart: Vec, along: Vec, half: float, span: Vec) -> Vec:
    return span * (apart * apart + along * along) / (2.0 * half * apart)


@noinline
def by_angle(apart: Vec, place: float, half: float, u: Vec) -> tuple[Vec, Vec]:
    """Offsets along the line from a receiver at `place`, and their weights."""
    apart = widened(apart, place, half)
    start, span = angles(apart, place, half)
    turns = (start + u * span) * (1.0 / TWO_PI)
    along = minimum(maximum(apart * sin_turns(turns) / cos_turns(turns), -half - place), half - place)
    return along, weight_by_angle(apart, along, half, span)


class LineEmitter(Emitter):
    dimensions = 1

    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        gap = length(maximum(abs(context.place) - light.half, 0.0))
        settle(context, light.half.z > NEAR * gap, light.half.z > RESOLVABLE * gap)

    @inline
    def sample(self, light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples:
        place = context.place
        along = (2.0 * numbers.u - 1.0) * light.half.z - place.z
        weight = splat(1.0)
        if context.method == BY_ANGLE:
            along, weight = by_angle(
                splat(sqrt(place.x * place.x + place.y * place.y)), place.z, light.half.z, numbers.u
            )
        return untextured_samples(Vecs(splat(-place.x), splat(-place.y), along), weight, splat(0.0))


@LIGHTS.register("line")
class Line(Segment):
    """A filament, each point of which shines alike in all directions."""

    dimensions = 1

    def body(self, files: Files) -> Body:
        return along(LineEmitter, self.start, self.end, 0, 0)
