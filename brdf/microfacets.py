"""The GGX distribution of microfacet normals. α is the square of the roughness, and z the surface's normal."""

from rayjit.language import Vec, inline, sqrt
from rayjit.vectors import PI, normalize, polar, vec

SMOOTHEST = 1e-3  # the least α


@inline
def normal_density(half: Vec, alpha: float) -> float:
    spread = (half.x * half.x + half.y * half.y) / alpha + half.z * half.z * alpha
    return 1.0 / (PI * spread * spread)


@inline
def stretched_length(direction: Vec, alpha: float) -> float:
    """The facets that face a direction show it an area of half the sum of this and its z."""
    return sqrt(alpha * alpha * (direction.x * direction.x + direction.y * direction.y) + direction.z * direction.z)


@inline
def visible_normal(to_viewer: Vec, alpha: float, u: float, v: float) -> Vec:
    """The normal of a facet that a ray meets, by spherical caps (Dupuy and Benyoub 2023)."""
    stretch = vec(alpha, alpha, 1.0)
    viewer = normalize(to_viewer * stretch)
    on_cap = polar((1.0 - u) * (1.0 + viewer.z) - viewer.z, v)
    return normalize((on_cap + viewer) * stretch)
