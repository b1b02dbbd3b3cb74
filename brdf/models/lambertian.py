"""f = kd / π"""

from dataclasses import dataclass
from typing import Any

from brdf.base import Analytic
from brdf.lanes import Reflectivity, pack_reflectivity
from brdf.reflectance import LAMBERTIAN
from rayjit.language import Vec, inline, sqrt
from rayjit.memory import Memory
from rayjit.vectors import PI, polar


@dataclass(frozen=True)
class Lambertian(Analytic):
    """A matte surface, which reflects the share `diffuse` alike in all directions."""

    diffuse: Reflectivity = 0.5

    def pack(self, memory: Memory) -> dict[str, Any]:
        return {"kind": LAMBERTIAN, "diffuse": pack_reflectivity(self.diffuse)}


@inline
def square_to_cosine_hemisphere(u: float, v: float) -> Vec:
    return polar(sqrt(1.0 - u), v)


@inline
def cosine_hemisphere_pdf(direction: Vec) -> float:
    return max(direction.z, 0.0) * (1.0 / PI)
