"""A ball of some BRDF under three distant round lamps."""

import numpy as np

from brdf.base import Brdf
from brdf.directions import direction

# Zenith angle from the viewer, azimuth from the right, angular radius, irradiance.
_LAMPS = (48, 135, 7, 3.0), (65, -20, 14, 0.7), (125, 40, 10, 1.2)
_POINTS_A_LAMP = 24
_BACKGROUND = 0.02


def render_ball(model: Brdf, size: int = 192) -> np.ndarray:
    """Display values (sRGB, 0 to 1), rows × columns × 3. North runs round the ball, to the right."""
    across = (np.arange(size) + 0.5) * (2.1 / size) - 1.05
    x, y = np.meshgrid(across, -across)
    radius = np.hypot(x, y)
    cover = np.clip((1 - radius) * size / 2.1, 0, 1)
    inside = cover > 0
    normal = np.column_stack([x[inside], y[inside], np.sqrt(1 - radius[inside] ** 2)])
    north = np.cross((0, 1, 0), normal)
    north /= np.linalg.norm(north, axis=1, keepdims=True)
    frames = np.stack([north, np.cross(normal, north), normal], axis=1)

    # Each pixel turns the lamp's spiral of points its own way, which blends their highlights into one.
    turns = 2 * np.pi * np.random.default_rng(0).random((len(normal), 1))
    radiance = np.zeros_like(normal)
    for theta, phi, spread, irradiance in _LAMPS:
        centre = direction(theta, phi)
        down = direction(theta + 90, phi)
        aside = direction(90, phi + 90)
        for point in range(_POINTS_A_LAMP):
            off = np.radians(spread) * np.sqrt((point + 0.5) / _POINTS_A_LAMP)
            around = 2.39996 * point + turns
            towards = np.cos(off) * centre + np.sin(off) * (np.cos(around) * down + np.sin(around) * aside)
            to_light = np.vecdot(frames, towards[:, None])
            values = model.evaluate_directions(frames[..., 2], to_light)
            radiance += np.where(np.isfinite(values), values, 0) * to_light[:, 2:] * (irradiance / _POINTS_A_LAMP)
    picture = np.full((size, size, 3), _BACKGROUND)
    picture[inside] += (np.clip(radiance, 0, 1) - _BACKGROUND) * cover[inside, None]
    return np.where(picture > 0.0031308, 1.055 * picture ** (1 / 2.4) - 0.055, 12.92 * picture).clip(0, 1)
