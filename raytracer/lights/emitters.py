# mypy: disable-error-code="empty-body"
"""The kernels of a kind of light, and the calls that reach any kind's.

They work in the light's own axes, on four points at a time.
"""

from typing import ClassVar

from rayjit.kinds import Family
from rayjit.language import Kind, Vec, inline, noinline
from rayjit.vectors import Vecs, to_local
from raytracer.lights.records import NO_SHORT_CUT, Light, LightSampleContext, LightSamples, axes_of, no_samples
from raytracer.sampling.sequences import Numbers

EMITTERS = Family(Light, "raytracer.lights.kinds")


class Emitter(Kind):
    """A subclass gives `sample(self, light, context, numbers)`, which draws four point sources."""

    family = EMITTERS
    dimensions: ClassVar[int] = 2  # how many of `numbers` choose a point
    is_flat: ClassVar[bool] = False  # it lies in z = 0
    is_round: ClassVar[bool] = False  # the sphere of its largest half-size holds it
    is_globe: ClassVar[bool] = False  # a sphere of even radiance
    is_sky: ClassVar[bool] = False  # see `Light`
    is_object: ClassVar[bool] = False
    short_cut: ClassVar[int] = NO_SHORT_CUT

    @inline
    def prepare(self, light: Light, context: LightSampleContext) -> None:
        """Choose a method for one receiver, and leave what that needs in `context.notes`."""

    @inline
    def intersect(self, light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
        """The sources that lie along unit directions, as `sample` would give them; `w` picks a depth in a volume.

        Without it, neither the camera nor a BRDF's samples find the light.
        """
        return no_samples()


@EMITTERS.switch
def prepare(light: Light, context: LightSampleContext) -> None: ...
@EMITTERS.switch
def sample(light: Light, context: LightSampleContext, numbers: Numbers) -> LightSamples: ...
@EMITTERS.switch
def intersect(light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples: ...


@noinline
def look_from(light: Light, context: LightSampleContext, position: Vec, method: int) -> None:
    """Before `sample` or `samples_along`."""
    context.place = to_local(axes_of(light), position - light.centre)
    context.method = method
    context.wants_help = False
    prepare(light, context)


@noinline
def samples_along(light: Light, context: LightSampleContext, directions: Vecs, w: Vec) -> LightSamples:
    """For a light with a `measure`."""
    return intersect(light, context, directions, w)
