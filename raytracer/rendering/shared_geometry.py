"""A changed scene takes over the geometry of the one before it, wherever packing it again would give the same."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from raytracer.geometry.packing import Form, PackedGeometry
from raytracer.geometry.sections import Piece, Pieces
from raytracer.geometry.space import Space
from raytracer.memos import kept_with_first_argument
from raytracer.scene.arrangement import numbered
from raytracer.scene.loading import Lineage
from raytracer.shading.packing import MaterialPacker


@kept_with_first_argument
def _latest(lineage: Lineage) -> dict[str, PackedGeometry]:
    return {}


def geometry_for(materials: MaterialPacker, pieces: Pieces, space: Space, slot: str, threads: int) -> PackedGeometry:
    """The latest is kept for each `slot`."""
    by_pattern = [_form_of(materials, piece) for piece in pieces.patterns]
    numbers, firsts = numbered(by_pattern)
    wanted = pieces, [by_pattern[first] for first in firsts], numbers[pieces.numbers], space
    latest = _latest(materials.scene.lineage)
    if slot not in latest or not latest[slot].serves(*wanted):
        latest.pop(slot, None)  # first, so that both are never in memory
        latest[slot] = PackedGeometry(*wanted, threads)
        if any(form.opacity is not None for form in by_pattern):
            latest[slot].memory.keep(materials.memory)  # which holds what they point at
    return latest[slot]


def _form_of(materials: MaterialPacker, piece: Piece) -> Form:
    material = materials.material(piece)
    colours = materials.vertex_colours(piece)
    opacity = materials.opacity(piece)
    outline: Any = piece.shape, repr(piece.own), piece.mesh, piece.is_smooth, piece.local_bounds.tobytes()
    return Form(
        piece,
        colours,
        opacity,
        contents=(outline, id(colours), None if opacity is None else _contents(opacity, material.opacity)),
        is_lamp=material.is_lamp,
        is_one_sided=material.fields.get("is_one_sided", False),
        is_thin=material.passes_shadow_rays,
        is_specular=material.specular is not None,
        is_entered=material.is_entered,
    )


def _contents(opacity: np.ndarray, fields: dict[str, Any]) -> Hashable:
    """Its texture's record is made anew for each scene, though the texels stay where they are."""
    plain = [opacity[name].item() for name in opacity.dtype.names or () if name != "texture"]
    return *plain, fields["texture"].tobytes() if "texture" in fields else None
