"""The `lights` section: shape × emission pattern × falloff."""

import math
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from raytracer.scene import frames
from raytracer.scene.colours import Colour
from raytracer.scene.values import (
    Count,
    Direction,
    File,
    Folded,
    Mistake,
    Name,
    NonNegative,
    Number,
    PolarCurve,
    Positive,
    Section,
    Size2,
    Size3,
    Switch,
    Vector,
    by_type,
    either,
)

MAX_POINTS = 1 << 20
MAX_POLYGON_VERTICES = 10_000
FLATNESS = 1e-3  # how far a vertex may lie off a polygon's plane, as a share of its size


class Attenuation(Section):
    """max(0, 1 − d/range), or 1/(constant + linear·d + quadratic·d²) with d in metres."""

    range: Positive | None = None
    constant: NonNegative = 0
    linear: NonNegative = 0
    quadratic: NonNegative = 0

    @model_validator(mode="after")
    def _one_law(self) -> Self:
        for key in ("constant", "linear", "quadratic"):
            self.at_most_one("range", key)
        if not (self.range or self.constant or self.linear or self.quadratic):
            raise Mistake("needs a `range`, or one of `constant`, `linear` and `quadratic` above 0")
        return self


if TYPE_CHECKING:
    Falloff = Literal["inverse_square", "none"] | Attenuation
else:
    _NAMED = Annotated[Literal["inverse_square", "none"], Folded]
    Falloff = either(lambda v: "law" if isinstance(v, dict) else "name", name=_NAMED, law=Attenuation)

PointCounts = Annotated[
    tuple[Count, ...],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    WithJsonSchema({"anyOf": [{"type": "integer"}, {"type": "array", "items": {"type": "integer"}}]}),
]


class BaseLight(Section):
    name: Name | None = None
    color: Colour = (1, 1, 1)
    visible: Switch = Field(True, description="Whether the camera sees it.")
    scale: NonNegative = Field(1, description="Resizes it at the same strength; 0 is its point source.")
    ambient: Colour | None = Field(None, description="Classic lighting: La.")
    diffuse: Colour | None = Field(None, description="Classic lighting: Ld.")
    specular: Colour | None = Field(None, description="Classic lighting: Ls.")


class LocalLight(BaseLight):
    """A light at a finite distance."""

    dimensions: ClassVar[int]

    intensity: NonNegative | None = Field(None, description="On its axis, seen from far away; 1 by default.")
    power: NonNegative | None = Field(None, description="Its whole flux.")
    falloff: Falloff | None = None
    points: PointCounts | None = Field(None, description="Replace it by a grid of point sources.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.at_most_one("intensity", "power", "radiance")
        if self.points is not None:
            if len(self.points) not in {1, self.dimensions or 1}:
                raise Mistake(f"takes one count, or one for each of its {self.dimensions} dimensions", "points")
            if math.prod(self.grid) > MAX_POINTS:
                raise Mistake(f"is past the limit of {MAX_POINTS:,} points", "points")
        return self

    @property
    def grid(self) -> tuple[int, ...]:
        """`points` as three counts."""
        counts = ((self.points or (1,)) * 3)[: self.dimensions]
        return (*counts, 1, 1, 1)[:3]


class Aimed(LocalLight):
    position: Vector = (0, 0, 0)
    direction: Direction | None = Field(None, description="Its axis; straight down by default.")
    look_at: Vector | None = None
    up: Direction | None = None

    @model_validator(mode="after")
    def _has_an_axis(self) -> Self:
        self.at_most_one("direction", "look_at")
        if not np.linalg.norm(self._facing()) > 0:
            raise Mistake("must differ from `position`", "look_at")
        if self.up and frames.are_parallel(self.up, self._facing()):
            raise Mistake("must not lie along the light's direction", "up")
        return self

    def _facing(self) -> np.ndarray:
        return np.subtract(self.look_at, self.position) if self.look_at else np.array(self.direction or (0, -1, 0))

    @property
    def axes(self) -> np.ndarray:
        return frames.axes(self._facing(), self.up)


class Patterned(Section):
    pattern: PolarCurve | None = Field(None, description="Relative intensity by angle from the axis.")

    @model_validator(mode="after")
    def _one_pattern(self) -> Self:
        self.at_most_one("emission", "pattern", "ies")
        if self.pattern and not (self.pattern[-1][0] > 0 and any(value for _, value in self.pattern)):
            raise Mistake("emits in no direction; it is 0 beyond its last angle", "pattern")
        if self.given("ies") and (strength := self.given("intensity", "radiance")):
            raise Mistake("an `ies` file sets the strength; to change it, give `power`", strength[0])
        return self


class Photometric(Patterned):
    ies: File | None = Field(None, description="An IES LM-63 or EULUMDAT file.")


class Surface(Section):
    radiance: NonNegative | None = None


class Flat(Patterned, Surface):
    emission: Annotated[Literal["cosine", "uniform"], Folded] = "cosine"


class Point(Aimed, Photometric):
    """Alike in all directions, unless it has a `pattern` or an `ies` file."""

    type: Literal["point"]
    dimensions = 0


class Spot(Aimed):
    """A cone of light, from a point or from a disk of such points."""

    type: Literal["spot"]
    dimensions = 2
    angle: Annotated[Positive, Field(le=180)] = Field(30, description="The cone's half-angle.")
    inner_angle: NonNegative | None = Field(None, description="Where it starts to fade.")
    exponent: Annotated[NonNegative, Field(le=1e5)] = 0
    radius: NonNegative = 0

    @model_validator(mode="after")
    def _fades_outwards(self) -> Self:
        if (self.inner_angle or 0) > self.angle:
            raise Mistake(f"must not exceed `angle`, which is {self.angle:g}", "inner_angle")
        return self


class Rectangle(Aimed, Flat, Photometric):
    """A panel, or with a `texture` a screen."""

    type: Literal["rectangle"]
    dimensions = 2
    size: Size2 = (1, 1)
    texture: File | None = Field(None, description="An image that multiplies its radiance.")


class Disk(Aimed, Flat, Photometric):
    """A round panel."""

    type: Literal["disk"]
    dimensions = 2
    radius: NonNegative = 0.5


class Polygon(LocalLight, Flat):
    """A panel of any flat outline."""

    type: Literal["polygon"]
    dimensions = 2
    vertices: Annotated[tuple[Vector, ...], Field(min_length=3, max_length=MAX_POLYGON_VERTICES)]

    @model_validator(mode="after")
    def _is_simple_and_flat(self) -> Self:
        offsets = np.subtract(self.vertices, np.mean(self.vertices, axis=0))
        if len(set(self.vertices)) == 1:
            return self
        from shapely import LinearRing

        spans = np.linalg.svd(offsets, full_matrices=False)[2]
        coordinates = offsets @ spans.T
        if (off := np.abs(coordinates[:, 2]).max()) > FLATNESS * np.ptp(coordinates[:, 0]):
            raise Mistake(f"the polygon is not flat: a vertex lies {off:.3g} off its plane", "vertices")
        if np.ptp(coordinates[:, 1]) <= 1e-12 * np.ptp(coordinates[:, 0]):
            raise Mistake("the polygon's vertices lie on one line; use a `line` light", "vertices")
        if not LinearRing(coordinates[:, :2]).is_simple:
            raise Mistake("the polygon crosses itself; list its vertices in order around the outline", "vertices")
        return self

    def _fan(self) -> tuple[np.ndarray, np.ndarray]:
        """Area vectors and centroids of a fan of triangles, relative to the first vertex."""
        offsets = np.subtract(self.vertices, self.vertices[0])
        return np.cross(offsets[:-1], offsets[1:]) / 2, (offsets[:-1] + offsets[1:]) / 3

    @property
    def area(self) -> float:
        return float(np.linalg.norm(self._fan()[0].sum(axis=0)))

    @property
    def axes(self) -> np.ndarray:
        return frames.axes(self._fan()[0].sum(axis=0) if self.area else (0, -1, 0))

    @property
    def position(self) -> np.ndarray:
        """The centroid."""
        areas, centroids = self._fan()
        return self.vertices[0] + areas @ self.axes[2] @ centroids / (self.area or 1)


class Sphere(LocalLight, Surface):
    """A globe that shines outwards."""

    type: Literal["sphere"]
    dimensions = 2
    position: Vector = (0, 0, 0)
    radius: NonNegative = 0.5


class Segment(LocalLight):
    start: Vector = Field(alias="from")
    end: Vector = Field(alias="to")

    @property
    def position(self) -> np.ndarray:
        return np.add(self.start, self.end) / 2


class Line(Segment):
    """A filament, each point of which shines alike in all directions."""

    type: Literal["line"]
    dimensions = 1


class Tube(Segment, Surface):
    """A fluorescent tube, which shines from its side wall."""

    type: Literal["tube"]
    dimensions = 2
    radius: NonNegative = 0.013


class Volume(LocalLight):
    """A transparent body that glows evenly."""

    type: Literal["volume"]
    dimensions = 3
    shape: Annotated[Literal["box", "sphere", "cylinder"], Folded] = "box"
    position: Vector = (0, 0, 0)
    size: Size3 = (1, 1, 1)
    radius: NonNegative = 0.5
    start: Vector | None = Field(None, alias="from")
    end: Vector | None = Field(None, alias="to")

    @model_validator(mode="after")
    def _keys_suit_shape(self) -> Self:
        foreign = {
            "box": ("radius", "start", "end"),
            "sphere": ("size", "start", "end"),
            "cylinder": ("size", "position"),
        }
        for key in self.given(*foreign[self.shape]):
            raise Mistake(f"does not apply to `shape: {self.shape}`", Volume.model_fields[key].alias or key)
        if self.shape == "cylinder" and not (self.start and self.end):
            raise Mistake("a cylinder needs `from` and `to`")
        return self


class Directional(BaseLight):
    """The sun."""

    type: Literal["directional"]
    direction: Direction = Field((0, -1, 0), description="Of travel.")
    irradiance: NonNegative = Field(1, description="On a surface that faces it.")
    angular_diameter: Annotated[NonNegative, Field(le=180)] = 0

    @model_validator(mode="after")
    def _fits_the_sky(self) -> Self:
        if self.angular_diameter * self.scale > 180:
            raise Mistake("makes `angular_diameter` more than 180", "scale")
        return self


class Environment(BaseLight):
    """Light from all around: one colour, or a latitude-longitude image."""

    type: Literal["environment"]
    file: File | None = None
    radiance: NonNegative = 1
    rotate_y: Number = 0

    @model_validator(mode="after")
    def _has_no_size(self) -> Self:
        if self.scale != 1:
            raise Mistake("an environment has no size; `radiance` sets its strength", "scale")
        return self


if TYPE_CHECKING:
    Light = Point | Spot | Rectangle | Disk | Polygon | Sphere | Line | Tube | Volume | Directional | Environment
else:
    Light = by_type(Point, Spot, Rectangle, Disk, Polygon, Sphere, Line, Tube, Volume, Directional, Environment)
