"""Small scenes, and a statistical comparison that is always sharp enough to see a bias of 1%."""

import numpy as np
from PIL import Image

import raytracer
from rayjit.memory import records
from raytracer.rendering.probes import estimate

UP, DOWN = (0, 1, 0), (0, -1, 0)
REPLICATES = 64
SIGMAS = 5.5  # Student's t passes this once in a million comparisons
WANTED_ERROR = 0.001  # so a bias of 1% is ten standard errors
LARGEST_TOLERANCE = 0.008


def scene_of(lights=(), objects=(), **more):
    return raytracer.scene_from_dict({"lights": list(lights), "objects": list(objects), **more})


def matte(diffuse=1, **more):
    return {"type": "lambertian", "diffuse": diffuse, **more}


def glowing(radiance=1, diffuse=0):
    return matte(diffuse, emissive=radiance)


def floor(material=None, **more):
    return {"type": "plane", "material": material or matte(), **more}


def mesh(vertices, faces, **more):
    return {"type": "mesh", "vertices": np.asarray(vertices).tolist(), "faces": np.asarray(faces).tolist(), **more}


def from_above(height=2, size=8, elevation=5, centre=(0, 0)):
    """The `camera` and `image` of a parallel view down, with +X to the right and −Z at the top."""
    x, z = centre
    camera = {"type": "orthographic", "position": [x, elevation, z], "look_at": [x, 0, z], "up": [0, 0, -1]}
    return {"camera": camera | {"height": height}, "image": {"width": size, "height": size}}


def picture(scene, samples=4, **settings):
    return raytracer.render(scene, samples=samples, **{"threads": 1} | settings).radiance


def unit(vectors):
    vectors = np.asarray(vectors, float)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def blank_vecs(count):
    """Rows of four floats, aligned as a kernel's `Vec` must be."""
    return records(float, 4 * count).reshape(count, 4)


def saved(folder, pixels, name="image"):
    """The path of a new image: a PNG for bytes, and floats otherwise."""
    pixels = np.asarray(pixels)
    if pixels.dtype == np.uint8:
        Image.fromarray(pixels).save(folder / f"{name}.png")
        return str(folder / f"{name}.png")
    np.save(folder / f"{name}.npy", (pixels if pixels.ndim == 3 else np.dstack([pixels] * 3)).astype(np.float32))
    return str(folder / f"{name}.npy")


def readings(scene, positions, normals=UP, **settings):
    """Irradiance, one row a meter."""
    return estimate(scene, positions, normals, **{"threads": 1} | settings)[:, 0]


def seen(scene, origins, directions=DOWN, **settings):
    """Radiance, one row a ray."""
    return readings(scene, origins, directions, kind="ray", **settings)


def settled(scene, positions, directions, scale=0.0, wanted=WANTED_ERROR, most_samples=1 << 14, **settings):
    """Means and standard errors, sampled until each error is small beside its own value or `scale`."""
    positions = np.reshape(positions, (-1, 3))
    directions = np.broadcast_to(np.reshape(directions, (-1, 3)), positions.shape)
    scale = np.broadcast_to(scale, len(positions))
    means, errors = np.zeros((2, len(positions), 3))
    waiting, samples = np.arange(len(positions)), settings.pop("samples", 16)
    while len(waiting) and samples <= most_samples:
        values = estimate(
            scene,
            positions[waiting],
            directions[waiting],
            samples=samples,
            replicates=REPLICATES,
            **{"threads": 1, "seed": samples} | settings,
        )
        means[waiting], errors[waiting] = values.mean(axis=1), values.std(axis=1, ddof=1) / np.sqrt(REPLICATES)
        excess = errors.max(axis=1) / (wanted * np.maximum(np.abs(means).max(axis=1), scale) + 1e-300)
        waiting = waiting[excess[waiting] > 1]
        samples *= 4 if len(waiting) and excess[waiting].min() > 2.5 and 4 * samples <= most_samples else 2
    return means, errors


def assert_agrees(means, errors, exact, slack=2e-4, scale=0.0):
    """`slack` is the share that rounding and the reference may be off by. Rows are measured by their largest value."""
    means, errors = np.atleast_2d(means, errors)
    exact = np.asarray(exact, float)
    exact = np.broadcast_to(exact[:, None] if exact.ndim == 1 else exact, means.shape)
    size = np.maximum(np.abs(exact).max(axis=1), scale)[:, None]
    tolerance = SIGMAS * errors + slack * size
    wrong = np.flatnonzero(~(np.abs(means - exact) <= tolerance).all(axis=1))
    assert not len(wrong), "; ".join(f"row {i}: {means[i]} ± {errors[i].max():.2g}, not {exact[i]}" for i in wrong[:6])
    blunt = np.flatnonzero((tolerance > LARGEST_TOLERANCE * size).any(axis=1))
    assert not len(blunt), f"rows {blunt} are too noisy to judge: {(errors / size).max(axis=1)[blunt]}"


def assert_meters(scene, positions, normals, exact, slack=2e-4, scale=0.0, **settings):
    """`exact` is a number, one for each meter, or rows of RGB. Values below `scale` are judged as if that large."""
    assert_agrees(*settled(scene, positions, normals, scale, **settings), exact, slack, scale)


def assert_rays(scene, origins, directions, exact, slack=2e-4, **settings):
    assert_meters(scene, origins, directions, exact, slack, kind="ray", **settings)


def polygon_irradiance(corners, position, normal):
    """Lambert's formula, for a polygon of radiance 1 that lies above the meter's horizon."""
    spokes = unit(np.subtract(corners, position))
    following = np.roll(spokes, -1, axis=0)
    across = np.cross(spokes, following)
    angles = np.arctan2(np.linalg.norm(across, axis=1), (spokes * following).sum(axis=1))
    return abs(angles @ unit(across) @ unit(normal)) / 2


def level_square(side, height):
    return np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]) * side / 2 + (0, height, 0)


def even_directions(count):
    """A Fibonacci spiral about Y."""
    y, turn = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - 5**0.5)
    return np.column_stack([np.sqrt(1 - y * y) * np.cos(turn), y, np.sqrt(1 - y * y) * np.sin(turn)])
