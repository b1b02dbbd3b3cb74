"""A twin of the picture, whose noise decides when the picture stops.

A picture that stopped as soon as its own samples looked calm would tend to stop before it met its rare, bright ones,
and so be too dark. The twin has the same plan and other random numbers. A large picture's has only some of the pixels.
"""

from dataclasses import replace

import numpy as np

from rayjit.memory import records
from raytracer.rendering.film import Film
from raytracer.rendering.light_image import LightImage
from raytracer.rendering.planning import evenly_chosen
from raytracer.rendering.sums import Pixel

FEWEST_PIXELS = 4096
LEAST_SHARE = 1 / 16
FIRST_BATCH = 1 << 30  # of its paths from the lights: beyond any picture's


def share_of(film: Film) -> float:
    return min(max(FEWEST_PIXELS / len(film.pixels), LEAST_SHARE), 1)


def twin_of(film: Film) -> Film:
    """With its goals raised to the picture's. It adds to sums that the film keeps, so no stage repeats the last."""
    if film.twin_pixels is None:
        film.twin_pixels = records(Pixel, len(film.pixels))
    if film.light_image and not film.twin_light_image:
        film.twin_light_image = LightImage.blank(len(film.pixels), 0)
    pixels = film.twin_pixels
    pixels["goal"] = film.pixels["goal"] * evenly_chosen(film, share_of(film))
    pixels["light_samples"] = film.pixels["light_samples"]
    layers = np.zeros((len(pixels), 0, 3))
    return replace(film, pixels=pixels, layers=layers, light_image=film.twin_light_image, is_twin=True)
