"""A student's renderer of one scene, with switches for the usual mistakes. It shares no code with the product."""

import numpy as np

WIDTH, HEIGHT = 96, 64
EYE = np.array([0.6, 2.2, 4.5])
TARGET = np.array([0.0, 0.4, 0.0])
LAMP = np.array([-1.6, 2.6, -0.4])  # the centre of a level panel of side 1, behind the ball's near side
BALL = np.array([-0.3, 0.6, 0.0])
RADIUS = 0.6
INTENSITY = 9
COLOURS = np.array([[0.6, 0.6, 0.6], [0.7, 0.35, 0.15]])  # of the floor and the ball
SCENE = {
    "camera": {"position": EYE, "look_at": TARGET, "fov": 30},
    "image": {"width": WIDTH, "height": HEIGHT},
    "lights": [{"name": "key", "type": "rectangle", "position": LAMP, "intensity": INTENSITY}],
    "objects": [
        {"type": "plane", "material": {"type": "lambertian", "diffuse": COLOURS[0]}},
        {
            "type": "sphere",
            "position": BALL,
            "radius": RADIUS,
            "material": {"type": "lambertian", "diffuse": COLOURS[1]},
        },
    ],
}


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def to_ball(origins, directions):
    along = np.vecdot(BALL - origins, directions)
    room = RADIUS**2 - np.vecdot(BALL - origins, BALL - origins) + along**2
    return np.where((room > 0) & (along > 0), along - np.sqrt(np.abs(room)), np.inf)


def render(samples=16, seed=0, mistakes=(), shift=(0, 0), jitter=True, filter_width=0):
    random = np.random.default_rng(seed)
    shape = samples, HEIGHT, WIDTH
    forward = unit(TARGET - EYE)
    right = unit(np.cross(forward, [0, 1, 0]))
    within = random.random((2, *shape)) if jitter else np.full((2, *shape), 0.5)
    if filter_width:
        within = random.normal(0.5, filter_width, (2, *shape))
    rows, columns = np.indices(shape[1:])
    pixel = 2 * np.tan(np.radians(15)) / HEIGHT
    x = (columns + within[0] - shift[0] - WIDTH / 2) * pixel
    y = (HEIGHT / 2 - rows - within[1] + shift[1]) * pixel
    directions = unit(forward + x[..., None] * right + y[..., None] * np.cross(right, forward))
    floor, ball = -EYE[1] / directions[..., 1], to_ball(EYE, directions)
    is_ball = ball < floor
    points = EYE + directions * np.minimum(floor, ball)[..., None]
    normals = np.where(is_ball[..., None], (points - BALL) / RADIUS, [0, 1, 0])
    offsets = LAMP + (random.random((*shape, 3)) - 0.5) * [1, 0, 1] - points
    to_light = unit(offsets)
    cosines = np.vecdot(normals, to_light)
    light = np.maximum(cosines, 0)
    if "cosine" in mistakes:
        light = 1.0 * (cosines > 0)
    if "absolute" in mistakes:
        light = np.abs(cosines)
    if "signed" in mistakes:
        light = cosines
    light = light * INTENSITY * (1 if "light cosine" in mistakes else to_light[..., 1])
    light = light / (1 if "inverse square" in mistakes else np.vecdot(offsets, offsets))
    is_shadowed = ~is_ball & np.isfinite(to_ball(points, to_light)) & ("shadows" not in mistakes)
    if "acne" in mistakes:
        is_shadowed |= random.random(shape) < 0.4
    if "ball acne" in mistakes:
        is_shadowed |= is_ball & (random.random(shape) < 0.4)
    return ((light * ~is_shadowed)[..., None] * COLOURS[is_ball.astype(int)] / np.pi).mean(axis=0)


def as_bytes(values):
    return (255 * values.clip(0, 1)).astype(np.uint8)


def srgb(values):
    values = values.clip(0, 1)
    return np.where(values < 0.0031308, 12.92 * values, 1.055 * values ** (1 / 2.4) - 0.055)
