"""Lights placed and turned at random among blockers, against the exact references."""

import contextlib

import numpy as np
import pytest
from support import assert_meters, glowing, scene_of, unit

from raytracer.analysis.reference import NoReference, Reference

KINDS = ["rectangle", "disk", "polygon", "spot", "sphere", "tube", "line", "box", "ball", "cylinder", "glowing box"]


def random_light(kind, random):
    """The lights and the objects that make it, within about 1 of the origin."""
    sizes, axis = random.uniform(0.1, 1.2, 3).tolist(), unit(random.normal(size=3))
    aim = {"direction": axis.tolist(), "up": random.normal(size=3).tolist()}
    ends = {"from": (-sizes[0] * axis).tolist(), "to": (sizes[0] * axis).tolist()}
    if kind == "glowing box":
        return [], [{"type": "box", "size": sizes, "rotate": random.uniform(0, 90, 3).tolist(), "material": glowing()}]
    x, angles = unit(np.cross(axis, aim["up"])), (np.arange(7) + random.random(7)) * 2 * np.pi / 7
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.2, 1, (7, 1))
    light = {
        "rectangle": {"size": sizes[:2], **aim},
        "disk": {"radius": sizes[0], **aim},
        "polygon": {"vertices": (outline @ [x, np.cross(axis, x)]).tolist()},
        "spot": {"angle": 100, "inner_angle": 20, "radius": sizes[0] / 2, **aim},
        "sphere": {"radius": sizes[0] / 2},
        "tube": {"radius": sizes[1] / 8, **ends},
        "line": ends,
        "box": {"type": "volume", "size": sizes},
        "ball": {"type": "volume", "shape": "sphere", "radius": sizes[0] / 2},
        "cylinder": {"type": "volume", "shape": "cylinder", "radius": sizes[1] / 4, **ends},
    }[kind]
    return [{"type": kind} | light], []


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", KINDS)
def test_irradiance_at_random_meters(kind, seed):
    random = np.random.default_rng([seed, KINDS.index(kind)])
    lights, objects = random_light(kind, random)
    outwards = unit(random.normal(size=(6, 3)))
    places = outwards * random.uniform(1.3, 2.5, (6, 1))
    normals = unit(0.6 * random.normal(size=(6, 3)) - outwards)
    if kind in ("rectangle", "disk", "polygon", "line", "glowing box"):
        objects += [
            {"type": "box", "position": (0.8 * place).tolist(), "size": [0.05, 0.1, 0.2], "rotate": [20, 30, 40]}
            for place in places
        ]
    scene = scene_of(lights, objects)
    reference, meters = Reference(scene), []
    for place, normal in zip(places, normals, strict=True):
        with contextlib.suppress(NoReference):
            meters.append((place, normal, reference.irradiance(place, normal).value[0]))
    places, normals, exact = zip(*meters, strict=True)
    assert len(exact) >= 3
    assert_meters(scene, places, normals, exact, scale=0.02, light_samples=16)
