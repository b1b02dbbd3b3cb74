"""A tilted normal aims part of a glossy lobe into the real surface, where its light would be lost.

That part is folded back out, as if it met a mirror that lies in the real surface. A bump on a polished plate does the
same. The BRDF keeps its albedo, and a folded direction lies no lower over the tilted plane than it did before.
"""

from brdf.reflectance import Reflectance
from rayjit.language import Vec, inline
from rayjit.vectors import dot


@inline
def fold_at(surface: Reflectance, normal: Vec) -> None:
    """Give the real surface's normal, in the BRDF's frame."""
    surface.is_folded = True
    surface.fold_normal = normal


@inline
def is_buried(surface: Reflectance, direction: Vec) -> bool:
    """Whether the BRDF reflects that way, but the real surface is in the way."""
    return surface.is_folded and direction.z > 0.0 and dot(direction, surface.fold_normal) < 0.0


@inline
def twin_of(surface: Reflectance, direction: Vec) -> Vec:
    """Its mirror image in the real surface."""
    return direction - surface.fold_normal * (2.0 * dot(direction, surface.fold_normal))


@inline
def folded(surface: Reflectance, direction: Vec) -> Vec:
    return twin_of(surface, direction) if is_buried(surface, direction) else direction
