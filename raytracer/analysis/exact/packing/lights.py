"""Described lights and emissive objects."""

from typing import Any

import numpy as np

from rayjit.memory import Memory, joined, records
from raytracer.analysis.exact.lighting import emission
from raytracer.analysis.exact.lighting.source import SOURCES, Light
from raytracer.analysis.exact.lighting.sources.distant import Distant
from raytracer.analysis.exact.lighting.sources.filament import Filament
from raytracer.analysis.exact.lighting.sources.glow import Glow
from raytracer.analysis.exact.lighting.sources.panel import Panel
from raytracer.analysis.exact.lighting.sources.solid import Solid
from raytracer.analysis.exact.packing.materials import pack_texels
from raytracer.analysis.exact.packing.objects import PackedObjects, Sort, is_lamp, place, shape_tag
from raytracer.analysis.exact.visibility.records import NOTHING
from raytracer.analysis.reference import sources
from raytracer.analysis.reference.emission import ISOTROPIC, Falloff, Pattern, PatternTable
from raytracer.analysis.reference.errors import NoReference
from raytracer.analysis.reference.light import light_reference
from raytracer.analysis.reference.windows import SQUARE
from raytracer.scene import frames
from raytracer.scene.loading import Scene
from raytracer.scene.palette import Palette

_THINNEST = 1e-7  # a light's least half-size, as a share of its greatest
_TOUCHING = 1e-5  # an object that reaches no further into a light than this share of its size only touches it
_MOST_PLANES = 8  # that are drawn on a solid light; past that, every node of its integral casts a ray
_UNIT_VOLUMES = {"box": 8, "sphere": 4 * np.pi / 3, "cylinder": 2 * np.pi}


class PackedLights:
    def __init__(
        self, scene: Scene, memory: Memory, palette: Palette, objects: PackedObjects, origin: np.ndarray
    ) -> None:
        self._scene = scene
        self._memory = memory
        self._palette = palette
        self._objects = objects
        self._origin = origin
        self._made = [records(Light, 0)]
        self.colours: list[tuple[dict[str, Any], bool]] = []  # of each, and whether a picture multiplies it
        for name, light in zip(scene.description.names("lights"), scene.description.lights, strict=True):
            try:
                self._add_described(light_reference(scene, light))
            except NoReference as error:
                raise NoReference(f"`{name}`: {error}") from None
        for sort in objects.sorts:
            if is_lamp(sort.appearance) and not scene.description.is_classic:
                self._add_glowing(sort)
        self.items = joined(self._made)

    def _add(self, fields: dict[str, Any], axes: np.ndarray, centre: np.ndarray) -> None:
        """`axes` has a row for each half axis."""
        has_range = fields.get("falloff", {}).get("kind") in (emission.RANGE, emission.CUTOFF)
        is_smooth = fields.get("is_smooth", not fields.get("is_crowded")) and not (has_range or "picture" in fields)
        self._made.append(self._memory.new(Light, **fields | {"is_smooth": is_smooth}))
        place(self._made[-1]["placed"], axes.T, centre)
        self.colours.append((fields["colour"], "picture" in fields))

    def _add_described(self, reference: Any) -> None:
        light = reference.light
        source = reference.source()
        if not reference.strength:
            return
        is_classic = self._scene.description.is_classic
        fields = {"colour": self._palette.emission(light.color), "body": NOTHING, "classic_glow": reference.strength}
        if is_classic:
            given = {"ambient": light.ambient or (0, 0, 0), "diffuse": light.diffuse, "specular": light.specular}
            fields |= {name: self._palette.emission(colour or light.color)["rgb"] for name, colour in given.items()}
        if isinstance(source, sources.Distant):
            self._add_distant(fields, source, reference)
            return
        fields |= {"falloff": _falloff(reference.falloff), "half_width": np.median(reference.half_lengths)}
        fields["pattern"] = _pattern(reference.pattern, getattr(light, "axes", np.eye(3)))
        centre = reference.centre - self._origin
        if isinstance(source, sources.Points):
            self._add_points(fields, source, reference.strength)
            return
        is_wanted = light.visible and (not is_classic or "visible" in light.model_fields_set)
        fields["is_visible"] = is_wanted and not isinstance(source, sources.Filament)
        if isinstance(source, sources.Panel):
            own, axes = self._panel(source, reference)
        elif isinstance(source, sources.Solid):
            own, axes = self._solid(source, reference, centre)
        else:
            half = reference.half_axes[2]
            axes = frames.axes(half) * np.linalg.norm(half)
            own = SOURCES.pack(Filament, self._memory) | {"strength": reference.strength / (2 * np.linalg.norm(half))}
        self._add(fields | own, axes, centre)

    def _add_points(self, fields: dict[str, Any], source: sources.Points, strength: float) -> None:
        places = np.pad(source.places - self._origin, ((0, 0), (0, 1)))
        fields |= {"half_width": 0, "points": places, "point_count": len(places), "strength": strength / len(places)}
        if np.ndim(source.tint):
            fields["picture"] = pack_texels(self._memory, np.reshape(source.tint, (1, 1, 3)))
        self._add(fields, np.eye(3), places[0, :3])

    def _add_distant(self, fields: dict[str, Any], source: sources.Distant, reference: Any) -> None:
        is_sky = source.half_angle == np.pi
        is_classic = self._scene.description.is_classic
        fields |= {"is_distant": True, "half_width": source.half_angle, "strength": reference.strength}
        if source.half_angle:
            sine = float(np.sin(source.half_angle))
            fields |= SOURCES.pack(Distant, self._memory, cosine=np.cos(source.half_angle), sine=sine)
            # Classic lighting's diffuse term has no 1/π, so a sky takes it on.
            fields["strength"] /= (np.pi if is_classic else 1) if is_sky else np.pi * sine**2
            fields |= {"is_even": True, "is_visible": reference.light.visible}
            if is_sky and is_classic:  # its ambient term counts once, but is summed over 4π at a strength of 1/π
                fields["ambient"] = np.divide(fields["ambient"], 4)
        else:
            fields |= {"points": np.append(source.to_light, 0)[None], "point_count": 1}
        self._add(fields, frames.axes(source.to_light), np.zeros(3))

    def _panel(self, source: sources.Panel, reference: Any) -> tuple[dict[str, Any], np.ndarray]:
        halves = reference.half_sides
        corners = np.zeros((0, 2)) if source.outline is None else source.outline / halves
        x, y = corners.T
        unit_area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 if len(corners) else np.pi
        outline = {"outline": np.pad(corners, ((0, 0), (0, 2))), "corner_count": len(corners)}
        fields = SOURCES.pack(Panel, self._memory, is_square=np.array_equal(corners, SQUARE), **outline)
        fields["strength"] = reference.strength / (unit_area * halves.prod())
        table = reference.pattern.table
        fields["is_smooth"] = table is None or 0 < len(_creases(table)) == len({*table.creases} - {0})
        fields["is_even"] = (
            reference.pattern.is_cosine and reference.falloff.is_inverse_square and source.picture is None
        )
        if source.picture is not None:
            fields["picture"] = pack_texels(self._memory, source.picture)
            fields["roughness"] = _roughness_table(source.picture)
        return fields, reference.light.axes * np.append(halves, 1)[:, None]

    def _solid(self, source: sources.Solid, reference: Any, centre: np.ndarray) -> tuple[dict[str, Any], np.ndarray]:
        halves = np.maximum(reference.half_lengths, _THINNEST * reference.size)
        axes = (np.eye(3) if source.shape == "box" else frames.axes(reference.half_axes[2])) * halves[:, None]
        shown_area = np.pi * halves[0] ** 2 if source.shape == "sphere" else 4 * halves[0] * halves[2]
        measure = _UNIT_VOLUMES[source.shape] * halves.prod() if source.glows_throughout else shown_area
        intruders = self._intruders(axes, centre, NOTHING, is_ball=source.shape == "sphere")
        planes = _planes_of(intruders, axes, centre)
        are_marked = intruders["normal"].any(axis=1).all() and len(planes) <= _MOST_PLANES
        # Newton's shell theorem
        is_point_like = source.shape == "sphere" and reference.falloff.is_inverse_square and not len(intruders)
        is_globe = source.shape == "sphere" and not (source.glows_throughout or len(intruders))
        cuts = {"is_globe": is_globe, "planes": planes, "plane_count": len(planes) if are_marked else 0}
        return SOURCES.pack(Solid, self._memory, glows_throughout=source.glows_throughout, **cuts) | {
            "placed": {"tag": shape_tag(source.shape)},
            "strength": reference.strength / measure,
            "is_even": reference.falloff.is_inverse_square and not source.glows_throughout,
            "is_crowded": len(intruders) > 0 and (source.glows_throughout or not are_marked),
            "is_smooth": are_marked,
            "centre_intensity": reference.strength * is_point_like,
            "fades_at_outline": source.glows_throughout and source.shape != "box",
        }, axes

    def _add_glowing(self, sort: Sort) -> None:
        appearance = sort.appearance
        piece = sort.piece
        is_known = piece.mesh or self._objects.bodies["placed"]["tag"][sort.bodies[0]]
        if appearance.emissive_pattern or sort.has_holes or piece.is_endless or not is_known:
            raise NoReference(f"`{sort.name}` glows, and is not an even, opaque shape that ends")
        if piece.part and not self._scene.description.render.shadows:
            raise NoReference(f"`{sort.name}` is a glowing mesh, which needs `shadows`")
        low, high = piece.local_bounds
        halves = np.maximum(high - low, _THINNEST * (high - low).max()) / 2
        fields = SOURCES.pack(Glow, self._memory, is_two_sided=appearance.glows_on_both_sides)
        fields |= {"colour": appearance.emissive, "strength": 1, "is_even": True}
        for body in sort.bodies.tolist():
            matrix = self._objects.matrices[body]
            axes = (matrix[:3, :3] * halves).T
            centre = frames.moved(matrix, (low + high) / 2).ravel()
            own = {
                "body": body,
                "half_width": np.median(np.linalg.norm(axes, axis=1)),
                "is_crowded": len(self._intruders(axes, centre, body)) > 0,
            }
            self._add(fields | own, axes, centre)

    def _intruders(self, axes: np.ndarray, centre: np.ndarray, own_body: int, is_ball: bool = False) -> np.ndarray:
        """The primitives of other objects that may reach into this box, or into the ball within it."""
        if not self._scene.description.render.shadows:
            return self._objects.primitives[:0]
        margin = _TOUCHING * np.linalg.norm(axes)
        reach = (np.linalg.norm(axes, axis=0) if is_ball else np.abs(axes).sum(axis=0)) - margin
        lows, highs = np.moveaxis(self._objects.primitive_bounds, 1, 0)
        near = self._objects.primitives[((lows < centre + reach) & (highs > centre - reach)).all(axis=1)]
        near = near[near["body"] != own_body]
        normals = near["normal"][:, :3]
        gaps = np.abs(np.vecdot(near["corners"][:, 0, :3] - centre, normals))
        reaches = np.linalg.norm(normals @ axes.T, ord=2 if is_ball else 1, axis=1)
        return near[(gaps < reaches - margin) | ~normals.any(axis=1)]


def _roughness_table(picture: np.ndarray) -> np.ndarray:
    """A summed-area table of its second differences, from the lower left, as shares of the picture's sum."""
    padded = np.pad(picture[::-1], ((1, 1), (1, 1), (0, 0)), "edge")
    bends = np.abs(np.diff(padded, 2, axis=0))[:, 1:-1] + np.abs(np.diff(padded, 2, axis=1))[1:-1]
    sums = bends.max(axis=2).cumsum(axis=0).cumsum(axis=1) / (np.abs(picture).max(axis=2).sum() or 1)
    return np.pad(sums, ((1, 0), (1, 0)))


def _planes_of(primitives: np.ndarray, axes: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The distinct ones of those that are flat, in the space of a unit shape."""
    flat = primitives[primitives["normal"].any(axis=1)]
    normals = flat["normal"][:, :3]
    planes = np.column_stack([normals @ axes.T, np.vecdot(flat["corners"][:, 0, :3] - centre, normals)])
    planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
    return planes[np.unique(planes.round(9), axis=0, return_index=True)[1]]


def _falloff(falloff: Falloff) -> dict[str, Any]:
    law = falloff.law
    if isinstance(law, str):
        kind, terms = emission.INVERSE_SQUARE if falloff.is_inverse_square else emission.POLYNOMIAL, (1, 0, 0)
    elif law.cutoff or law.range:
        kind, terms = emission.CUTOFF if law.cutoff else emission.RANGE, (law.cutoff or law.range, 0, 0)
    else:
        kind, terms = emission.POLYNOMIAL, (law.constant, law.linear, law.quadratic)
    return {"kind": kind, "terms": terms, "metres": falloff.metres}


def _creases(table: PatternTable) -> list[float]:
    """Those that can be drawn as circles on a plane, and that a `Pattern` has room for."""
    return sorted({angle for angle in table.creases if 0 < angle < np.pi / 2 - 1e-6})[-4:]


def _pattern(pattern: Pattern, axes: np.ndarray) -> dict[str, Any]:
    if pattern is ISOTROPIC:
        return {"kind": emission.ISOTROPIC}
    if pattern.is_cosine:
        return {"kind": emission.COSINE, "axes": np.pad(axes, ((0, 0), (0, 1)))}
    if (table := pattern.table) is None:
        raise NoReference("its pattern has no table")
    return {
        "kind": emission.TABLE,
        "axes": np.pad(table.axes, ((0, 0), (0, 1))),
        "crease_slopes": np.tan(_creases(table)),
        "plane_count": len(table.planes),
        "gamma_count": len(table.gammas),
        **{name: getattr(table, name) for name in ("planes", "gammas", "values")},
    }
