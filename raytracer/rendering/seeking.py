"""Aim camera rays at the images of small lamps.

A pixel that such an image can touch sends a second ray with each sample: a seeker, which gathers only the light of the
lamps that it sees. It keeps the first ray's place in the pixel and moves on the lens, or the reverse if the image is
sharp. Both rays weigh the lamps that they see by the balance heuristic, and nothing else changes.
"""

from typing import NamedTuple

from rayjit.language import Pointer, Vec, inline, maximum, minimum, noinline, splat, sqrt
from rayjit.vectors import PI, dot, lane_max, length, normalize, vec
from raytracer.rendering.camera import Sight
from raytracer.rendering.lamp_images import LampImages, listed_at
from raytracer.sampling.warps import square_to_disk


class _Image(NamedTuple):
    """A disc that holds it, and for a rod a strip across that."""

    centre: Vec  # from the pixel's top left corner
    radius: float
    blur: float
    strip: Pointer[Vec]


class _Target(NamedTuple):
    """A rectangle around the part of a disc that a seeker can reach, measured from the disc's centre."""

    corner: Vec
    along: Vec
    across: Vec
    area: float


@inline
def _image(images: LampImages, entry: int, sight: Sight) -> _Image:
    index = images.entries[entry]
    disc = images.discs[index]
    return _Image(vec(disc.x, disc.y, 0.0) - sight.pixel, disc.z, disc.w, images.strips + index)


@inline
def _blur_area(image: _Image) -> float:
    return PI * image.blur * image.blur


@inline
def _is_blurred(image: _Image) -> bool:
    return _blur_area(image) > 1.0


@inline
def _target_within_blur(image: _Image, place: Vec) -> _Target:
    radius = image.radius
    blur = abs(image.blur)
    apart = length(image.centre - place)
    outwards = (image.centre - place) / apart if apart > 1e-12 else vec(1.0, 0.0, 0.0)
    near = max(-radius, -blur - apart)
    depth = max(min(radius, blur - apart) - near, 0.0)
    # The overlap of two discs is widest where their rims cross, unless it holds a diameter of one.
    crossing = min(((blur - apart) * (blur + apart) - radius * radius) / max(2.0 * apart, 1e-12), 0.0)
    half = sqrt(max(radius * radius - crossing * crossing, 0.0)) if crossing > -apart else blur
    sideways = vec(-outwards.y, outwards.x, 0.0) * half
    return _Target(outwards * near - sideways, outwards * depth, sideways * 2.0, 2.0 * half * depth)


@inline
def _target_within_pixel(image: _Image, lens: Vec) -> _Target:
    corner = lens * image.blur - image.centre
    opposite = corner + vec(1.0, 1.0, 0.0)
    gap = maximum(maximum(corner, -opposite), 0.0)
    half = sqrt(maximum(splat(image.radius * image.radius) - vec(gap.y * gap.y, gap.x * gap.x, 0.0), 0.0))
    low = maximum(corner, -half)
    size = maximum(minimum(opposite, half) - low, 0.0)
    return _Target(low, vec(size.x, 0.0, 0.0), vec(0.0, size.y, 0.0), size.x * size.y)


@inline
def _is_thin(image: _Image) -> bool:
    return image.strip[0].w < 0.5 * image.radius


@inline
def _target_along_strip(image: _Image, sight: Sight) -> _Target:
    """A rod that recedes seems to turn, as it is seen from different places on the lens."""
    strip = image.strip[0]
    lens = (image.centre - sight.place) / image.blur if _is_blurred(image) else sight.lens
    run = vec(strip.x, strip.y, 0.0) - lens * strip.z
    forwards = normalize(run) if dot(run, run) > 1e-24 else vec(1.0, 0.0, 0.0)
    along = forwards * image.radius
    across = vec(-forwards.y, forwards.x, 0.0) * strip.w
    return _Target(-along - across, along * 2.0, across * 2.0, 4.0 * image.radius * strip.w)


@inline
def _target(image: _Image, sight: Sight) -> _Target:
    if _is_thin(image):
        return _target_along_strip(image, sight)
    return _target_within_blur(image, sight.place) if _is_blurred(image) else _target_within_pixel(image, sight.lens)


@inline
def _is_all_in_reach(image: _Image, target: _Target) -> bool:
    """If so, seekers keep to the disc, and none is wasted on the target's corners."""
    return target.area > 3.999 * image.radius * image.radius


@inline
def _point_on(image: _Image, target: _Target, u: float, v: float) -> Vec:
    if _is_all_in_reach(image, target):
        x, y = square_to_disk(splat(u), splat(v))
        return vec(x.x, y.x, 0.0) * image.radius
    return target.corner + target.along * u + target.across * v


@inline
def _density(image: _Image, sight: Sight) -> float:
    """Of the seekers that aim at an image, over that of first rays."""
    miss = sight.place + sight.lens * image.blur - image.centre
    if dot(miss, miss) > image.radius * image.radius:
        return 0.0
    target = _target(image, sight)
    if _is_thin(image) and abs(dot(miss, target.across)) > 0.5 * dot(target.across, target.across):
        return 0.0
    area = PI * image.radius * image.radius if _is_all_in_reach(image, target) else target.area
    return max(_blur_area(image), 1.0) / max(area, 1e-20)


@noinline
def lamp_weight(images: LampImages, sight: Sight) -> float:
    """Of the lamps along a ray of either kind: the density of first rays over the sum of both densities."""
    start, count = listed_at(images, int(sight.pixel.x), int(sight.pixel.y))
    density = 0.0
    for entry in range(start, start + count):
        density += _density(_image(images, entry, sight), sight)
    return 1.0 / (1.0 + density / float(count)) if density > 0.0 else 1.0


@inline
def aimed(images: LampImages, sight: Sight, u: float, v: float) -> tuple[Sight, bool]:
    """The seeker for a first ray, and whether it lies in the pixel, the lens and its image, as it must to count."""
    start, count = listed_at(images, int(sight.pixel.x), int(sight.pixel.y))
    if not count:
        return sight, False
    choice = min(int(u * float(count)), count - 1)
    image = _image(images, start + choice, sight)
    target = _target(image, sight)
    miss = _point_on(image, target, u * float(count) - float(choice), v)
    is_found = target.area > 0.0 and dot(miss, miss) < image.radius * image.radius
    if _is_blurred(image):
        lens = (image.centre - sight.place + miss) / image.blur
        return Sight(sight.pixel, sight.place, lens), is_found and dot(lens, lens) <= 1.0
    place = image.centre - sight.lens * image.blur + miss
    return Sight(sight.pixel, place, sight.lens), is_found and min(place.x, place.y) >= 0.0 and lane_max(place) <= 1.0
