"""Aim camera rays at the images of small lamps.

A pixel that such an image can touch sends a second ray with each sample: a seeker, which gathers only the light of the
lamps that it sees. It keeps the first ray's place in the pixel and moves on the lens, or the reverse if the image is
sharp. Both rays weigh the lamps that they see by the balance heuristic, and nothing else changes.
"""

from typing import NamedTuple

from rayjit.language import Vec, inline, maximum, minimum, noinline, splat, sqrt
from rayjit.vectors import PI, dot, lane_max, length, normalize, vec
from raytracer.rendering.camera import Sight
from raytracer.rendering.lamp_images import LampImages, Outline, listed_at
from raytracer.sampling.warps import square_to_disk


class _Target(NamedTuple):
    """A rectangle around the part of a disc that a seeker can reach, measured from the disc's centre."""

    corner: Vec
    along: Vec
    across: Vec
    area: float


@inline
def _determinant(matrix: Vec) -> float:
    return matrix.x * matrix.w - matrix.y * matrix.z


@inline
def _shift(image: Outline, lens: Vec) -> Vec:
    blur = image.blur
    return vec(blur.x * lens.x + blur.y * lens.y, blur.z * lens.x + blur.w * lens.y, 0.0)


@inline
def _lens_for(image: Outline, shift: Vec) -> Vec:
    blur = image.blur
    return vec(blur.w * shift.x - blur.y * shift.y, blur.x * shift.y - blur.z * shift.x, 0.0) / _determinant(blur)


@inline
def _blur_area(image: Outline) -> float:
    return PI * abs(_determinant(image.blur))


@inline
def _is_blurred(image: Outline) -> bool:
    return _blur_area(image) > 1.0


@inline
def _target_within_blur(image: Outline, centre: Vec, place: Vec) -> _Target:
    radius = image.radius
    blur = image.spread
    apart = length(centre - place)
    outwards = (centre - place) / apart if apart > 1e-12 else vec(1.0, 0.0, 0.0)
    near = max(-radius, -blur - apart)
    depth = max(min(radius, blur - apart) - near, 0.0)
    # The overlap of two discs is widest where their rims cross, unless it holds a diameter of one.
    crossing = min(((blur - apart) * (blur + apart) - radius * radius) / max(2.0 * apart, 1e-12), 0.0)
    half = sqrt(max(radius * radius - crossing * crossing, 0.0)) if crossing > -apart else blur
    sideways = vec(-outwards.y, outwards.x, 0.0) * half
    return _Target(outwards * near - sideways, outwards * depth, sideways * 2.0, 2.0 * half * depth)


@inline
def _target_within_pixel(image: Outline, centre: Vec, lens: Vec) -> _Target:
    corner = _shift(image, lens) - centre
    opposite = corner + vec(1.0, 1.0, 0.0)
    gap = maximum(maximum(corner, -opposite), 0.0)
    half = sqrt(maximum(splat(image.radius * image.radius) - vec(gap.y * gap.y, gap.x * gap.x, 0.0), 0.0))
    low = maximum(corner, -half)
    size = maximum(minimum(opposite, half) - low, 0.0)
    return _Target(low, vec(size.x, 0.0, 0.0), vec(0.0, size.y, 0.0), size.x * size.y)


@inline
def _is_thin(image: Outline) -> bool:
    return image.strip.w < 0.5 * image.radius


@inline
def _target_along_strip(image: Outline, lens: Vec) -> _Target:
    """A rod that recedes seems to turn, as it is seen from different places on the lens."""
    strip = image.strip
    run = vec(strip.x, strip.y, 0.0) - lens * strip.z
    forwards = normalize(run) if dot(run, run) > 1e-24 else vec(1.0, 0.0, 0.0)
    along = forwards * image.radius
    across = vec(-forwards.y, forwards.x, 0.0) * strip.w
    return _Target(-along - across, along * 2.0, across * 2.0, 4.0 * image.radius * strip.w)


@inline
def _target(image: Outline, centre: Vec, place: Vec, lens: Vec) -> _Target:
    """It depends only on what the seeker keeps: `place` if the image is blurred, and `lens` if not."""
    if _is_thin(image):
        return _target_along_strip(image, _lens_for(image, centre - place) if _is_blurred(image) else lens)
    return (
        _target_within_blur(image, centre, place) if _is_blurred(image) else _target_within_pixel(image, centre, lens)
    )


@inline
def _is_all_in_reach(image: Outline, target: _Target) -> bool:
    """If so, seekers keep to the disc, and none is wasted on the target's corners."""
    return target.area > 3.999 * image.radius * image.radius


@inline
def _point_on(image: Outline, target: _Target, u: float, v: float) -> Vec:
    if _is_all_in_reach(image, target):
        x, y = square_to_disk(splat(u), splat(v))
        return vec(x.x, y.x, 0.0) * image.radius
    return target.corner + target.along * u + target.across * v


@inline
def _centre_from(image: Outline, sight: Sight) -> Vec:
    """From the pixel's top left corner."""
    return image.centre - sight.pixel


@inline
def _density(image: Outline, sight: Sight) -> float:
    """Of the seekers that aim at an image, over that of first rays."""
    lens = (sight.lens - image.cell) * image.cells_across
    centre = _centre_from(image, sight)
    miss = sight.place + _shift(image, lens) - centre
    if dot(miss, miss) > image.radius * image.radius or dot(lens, lens) > 1.0:
        return 0.0
    target = _target(image, centre, sight.place, lens)
    if _is_thin(image) and abs(dot(miss, target.across)) > 0.5 * dot(target.across, target.across):
        return 0.0
    area = PI * image.radius * image.radius if _is_all_in_reach(image, target) else target.area
    return image.cells_across * image.cells_across * max(_blur_area(image), 1.0) / max(area, 1e-20)


@noinline
def lamp_weight(images: LampImages, sight: Sight) -> float:
    """Of the lamps along a ray of either kind: the density of first rays over the sum of both densities."""
    start, count = listed_at(images, int(sight.pixel.x), int(sight.pixel.y))
    density = 0.0
    for entry in range(start, start + count):
        density += _density(images.outlines[images.entries[entry]], sight)
    return 1.0 / (1.0 + density / float(count)) if density > 0.0 else 1.0


class Aim(NamedTuple):
    sight: Sight
    turns: int  # see `Outlines`
    is_valid: bool  # it lies in the pixel, on the lens and in its image


@inline
def _aim_at(image: Outline, first: Sight, u: float, v: float) -> Aim:
    centre = _centre_from(image, first)
    place = first.place
    in_cell = first.lens
    target = _target(image, centre, place, in_cell)
    miss = _point_on(image, target, u, v)
    if _is_blurred(image):
        in_cell = _lens_for(image, centre - place + miss)
    else:
        place = centre - _shift(image, in_cell) + miss
    lens = image.cell + in_cell / image.cells_across
    is_in_image = target.area > 0.0 and dot(miss, miss) < image.radius * image.radius
    is_in_pixel = min(place.x, place.y) >= 0.0 and lane_max(place) <= 1.0
    is_on_lens = max(dot(in_cell, in_cell), dot(lens, lens)) <= 1.0
    return Aim(Sight(first.pixel, place, lens), image.turns, is_in_image and is_in_pixel and is_on_lens)


@inline
def aim_seeker(images: LampImages, first: Sight, u: float, v: float) -> Aim:
    """At any of the images that are listed for a first ray's pixel."""
    start, count = listed_at(images, int(first.pixel.x), int(first.pixel.y))
    if not count:
        return Aim(first, 0, False)
    choice = min(int(u * float(count)), count - 1)
    return _aim_at(images.outlines[images.entries[start + choice]], first, u * float(count) - float(choice), v)
