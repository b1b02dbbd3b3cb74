"""The test cases of CIE 171:2006, in metres with z up, against closed forms written out here.

The standard's printed tables are rounded, and some are wrong (5.3 by up to 0.26%, and all of 5.7).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from raytracer.analysis.sampling import Probe
from raytracer.analysis.validation.checks import Bench, Check, meters
from raytracer.scene.loading import scene_from_dict

REFLECTANCES = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
ROOM_SHARPNESS = 1e-2
_STEPS = np.arange(8) / 2 + 0.25
_Y, _Z = [0, 1, 0], [0, 0, 1]


class Case(NamedTuple):
    scene: dict[str, Any]
    probes: list[Probe]
    truth: np.ndarray


def _facing(a: tuple[Any, Any], b: tuple[Any, Any], c: Any) -> Any:
    """The form factor to a parallel rectangle spanning `a` and `b`, at distance c."""

    def corner(x: Any, y: Any) -> Any:
        p, q = np.hypot(x, c), np.hypot(y, c)
        return (x / p * np.arctan(y / p) + y / q * np.arctan(x / q)) / (2 * np.pi)

    return corner(a[1], b[1]) - corner(a[0], b[1]) - corner(a[1], b[0]) + corner(a[0], b[0])


def _upright(half_width: float, heights: tuple[Any, Any], c: Any) -> Any:
    """The form factor to a centred rectangle at right angles, between two heights along the normal, c away."""
    low, high = (c / np.hypot(c, h) * np.arctan(half_width / np.hypot(c, h)) / np.pi for h in heights)
    return low - high


def direct_cases() -> dict[str, Case]:
    """5.2 and 5.3 are in lux; 5.6 and 5.7 in percent of the glowing surface's exitance."""
    floor = np.array([(x, y, 0) for y in (0, 0.5, 1, 1.5) for x in (0, 0.5, 1, 1.5) if x >= y])
    lamp = {
        "type": "spot",
        "position": [0, 0, 3],
        "direction": [0, 0, -1],
        "angle": 90,
        "exponent": 1,
        "intensity": 1000,
    }
    cases = {"5.2 point source": Case({"lights": [lamp]}, meters(floor, _Z), 9000 / (9 + (floor**2).sum(axis=1)) ** 2)}

    def wall(heights: np.ndarray) -> list[Probe]:
        return meters([[2, 0, z] for z in heights], _Y)

    heights = _STEPS[5::-1]
    panel = {"type": "rectangle", "position": [2, 2, 3], "direction": [0, 0, -1], "size": [1, 1], "radiance": 1000}
    factors = [*_upright(0.5, (1.5, 2.5), 3 - heights), *_facing((-0.5, 0.5), (1.5 - _STEPS, 2.5 - _STEPS), 3)]
    probes = wall(heights) + meters([[2, y, 0] for y in _STEPS], _Z)
    cases["5.3 area source"] = Case({"lights": [panel]}, probes, 1000 * np.pi * np.array(factors))

    glowing = {"type": "rectangle", "radiance": 100 / np.pi}
    panel = glowing | {"position": [2, 2, 0], "direction": _Z, "size": [4, 4]}
    factors = [*_upright(2, (0, 4), _STEPS[1:6]), *_facing((-2, 2), (-_STEPS, 4 - _STEPS), 3)]
    probes = wall(_STEPS[1:6]) + meters([[2, y, 3] for y in _STEPS], [0, 0, -1])
    cases["5.6 diffuse floor"] = Case({"lights": [panel]}, probes, 100 * np.array(factors))

    # The block hides the wall up to where the ray over its top meets it: over the far edge from above, else the near.
    panel = glowing | {"position": [2, 4, 1.5], "direction": [0, -1, 0], "size": [4, 3]}
    block = {
        "type": "box",
        "position": [2, 2.6, 0.5],
        "size": [4, 0.2, 1],
        "material": {"type": "lambertian", "diffuse": 0},
    }
    hidden = np.maximum(heights + (1 - heights) * 4 / np.where(heights > 1, 2.7, 2.5), 0)
    depths = _STEPS[:5]
    lowest = np.minimum((4 - depths) / (2.5 - depths), 3)
    factors = [*_facing((-2, 2), (hidden - heights, 3 - heights), 4), *_upright(2, (lowest, 3), 4 - depths)]
    probes = wall(heights) + meters([[2, y, 0] for y in depths], _Z)
    cases["5.7 obstruction"] = Case({"lights": [panel], "objects": [block]}, probes, 100 * np.array(factors))
    return cases


def direct_light(bench: Bench) -> Iterator[Check]:
    for name, (data, probes, truth) in direct_cases().items():
        yield from bench.against(
            "CIE 171", name, scene_from_dict(data), probes, truth, truth.max(), has_edges="objects" in data
        )


def closed_room(bench: Bench) -> Iterator[Check]:
    """5.8: 10,000 lm in the middle of a 4 m cube. The mean illuminance is Φ/(A(1 − ρ)), of which Φ/A is direct."""
    # By symmetry a quarter of the floor stands for every wall, and Gauss's rule gives its mean.
    nodes, weights = np.polynomial.legendre.leggauss(8)
    probes = meters([[x + 1, y + 1, 0] for x in nodes for y in nodes], _Z)
    shares = np.outer(weights, weights).ravel() / 4
    for reflectance in REFLECTANCES:
        room = {
            "type": "box",
            "position": [0, 0, 2],
            "size": 4,
            "material": {"type": "lambertian", "diffuse": reflectance},
        }
        lamp = {"type": "point", "position": [0, 0, 2], "power": 10_000}
        scene = scene_from_dict({"render": {"bounces": "unlimited"}, "lights": [lamp], "objects": [room]})
        comparison = bench.sharpened(
            lambda count, scene=scene: np.tensordot(shares, bench.sample(scene, probes, count, per_path=1), 1)[None],  # type: ignore[misc]
            [10_000 / 96 / (1 - reflectance)],
            count=32,
            sharpness=ROOM_SHARPNESS,
        )
        yield Check("CIE 171", f"5.8 closed room, ρ = {reflectance:g}", "default", comparison, ROOM_SHARPNESS)
