"""A textured BRDF where light has landed, kept so that it can be turned to one viewer after another."""

from typing import Annotated

from brdf import dispatch as brdfs
from brdf.folding import fold_at
from brdf.lanes import Wavelengths
from brdf.reflectance import PackedBrdf, Reflectance
from rayjit.language import Int32, Pointer, Ref, Struct, Vec, inline, splat, with_lane
from rayjit.memory import offset_of
from rayjit.vectors import Frame, normalize, to_local


class FrozenBrdf(Struct):
    to_light: Vec  # in its frame
    x: Vec
    y: Vec
    z: Vec
    fold_normal: Vec
    packed: Ref[PackedBrdf]
    is_folded: bool
    is_baked: bool  # a light map stands for its matte term; only splats meet those
    own_count: Int32  # 0 where no texture has changed its fields; it needs no room beyond these
    own: Annotated[Pointer[Vec], 32]


_BYTES_BEFORE_OWN = offset_of(FrozenBrdf, "own")


@inline
def bytes_of(frozen: FrozenBrdf) -> int:
    return _BYTES_BEFORE_OWN + 16 * frozen.own_count


@inline
def face_viewer(reflectance: Reflectance, viewer: Vec) -> None:
    """`brdfs.aim`, for a shading normal, which may lean away from a viewer who can still see the face."""
    if reflectance.is_folded:
        # A slope that faces away then reflects like the real surface, which would show behind a real bump.
        viewer = with_lane(viewer, 2, abs(viewer.z))
    brdfs.aim(reflectance, viewer if viewer.z > 1e-4 else normalize(with_lane(viewer, 2, 1e-4)))


@inline
def copy_frozen(source: FrozenBrdf, target: FrozenBrdf) -> None:
    target.to_light = source.to_light
    target.x, target.y, target.z = source.x, source.y, source.z
    target.fold_normal = source.fold_normal
    target.packed = source.packed
    target.is_folded = source.is_folded
    target.is_baked = source.is_baked
    target.own_count = source.own_count
    for slot in range(source.own_count):
        target.own[slot] = source.own[slot]


@inline
def thaw(frozen: FrozenBrdf, reflectance: Reflectance, lanes: Wavelengths, to_viewer: Vec) -> None:
    brdfs.begin(reflectance, frozen.packed, lanes)
    for slot in range(frozen.own_count):
        reflectance.own[slot] = frozen.own[slot]
    if frozen.is_folded:
        fold_at(reflectance, frozen.fold_normal)
    face_viewer(reflectance, to_local(Frame(frozen.x, frozen.y, frozen.z), to_viewer))
    if frozen.is_baked:
        brdfs.set_diffuse(reflectance, splat(0.0))
