"""Direct light under `lighting: physical`: the sum over point sources of f · cos · I / d².

Where the BRDF is the better guide, its samples are added light by light, weighted by the power heuristic. A light has no
body, so they need no more than a shadow ray.
"""

from brdf import dispatch as brdfs
from brdf.jit.language import Vec, inline, load, local, lowest_bit, outline, select, splat, sqrt, to_floats, words
from brdf.jit.vectors import PI, dot, lane_sum, length, normalize, to_local, vec
from brdf.lanes import emitted
from raytracer.geometry.fans import WIDTH
from raytracer.geometry.records import FAR
from raytracer.lights.records import AUTOMATIC, OBJECT, SKY, SUN, Light
from raytracer.lights.tree import Shares, deal_next, start_dealing
from raytracer.sampling.sequences import open_stream, pair
from raytracer.shading import sources
from raytracer.shading.records import SHADOW, Path, add_to_layer, as_rgb, deposit, local_frame
from raytracer.shading.sources import FROM_BRDF, FROM_LIGHT, FROM_LOBE

SHARED = 4  # the lights of the tree share this many times `light_samples`


@inline
def _second_source(path: Path, light: Light) -> int:
    """Which of the BRDF's samples to add to the light's own; FROM_LIGHT means none."""
    if path.settings.light_sampling != AUTOMATIC or light.measure <= 0.0 or light.grid[0]:
        return FROM_LIGHT
    if path.outlook.wants_help:
        return FROM_BRDF
    if path.reflectance.lobe_share <= 0.0:
        return FROM_LIGHT
    if light.shape == SKY or (light.shape == OBJECT and light.is_distant):
        return FROM_LOBE
    # The lobe helps only where it is narrower than the light, and points near it.
    light_radius = light.bound if light.shape == SUN else light.bound / length(path.outlook.place)
    lobe_radius = 1.0 / sqrt(PI * path.lobe_peak)
    to_light = to_local(
        local_frame(path), -light.z if light.shape == SUN else normalize(light.centre - path.surface.position)
    )
    apart = length(to_light - path.reflectance.to_viewer * vec(-1.0, -1.0, 1.0))
    return (
        FROM_LOBE if light_radius > 1.5 * lobe_radius and apart < 1.5 * light_radius + 5.0 * lobe_radius else FROM_LIGHT
    )


@inline
def _irradiance(path: Path) -> float:
    """From the fan's live sources, per unit of strength."""
    total, live = splat(0.0), path.fan.live
    for group in range((path.fan.count + 3) >> 2):
        is_live = to_floats(words(1, 2, 4, 8) & live >> 4 * group) > 0.0
        total += select(is_live, load(path.amounts + 4 * group) * load(path.cosines + 4 * group), 0.0)
    return lane_sum(total)


@outline
def _reflected(path: Path, light: Light, source: int, second: int) -> Vec:
    total, waiting, reflectance = splat(0.0), path.fan.live, path.reflectance
    while waiting:
        index, waiting = lowest_bit(waiting), waiting & waiting - 1
        to_light = sources.towards(path, light, index)
        amount = path.amounts[index] * path.cosines[index]
        if second != FROM_LIGHT:
            density = brdfs.lobe_pdf(reflectance, to_light) if second == FROM_LOBE else brdfs.pdf(reflectance, to_light)
            ratio = min(density * path.solid_angles[index], 1e15)
            amount *= (1.0 if source == FROM_LIGHT else ratio) / (1.0 + ratio * ratio)
        value = brdfs.evaluate(reflectance, to_light) * amount
        total += value * sources.filter_of(path, light, index) if sources.is_filtered(path, light) else value
    return total


@outline
def _add_light(path: Path, index: int, wanted: int, factor: float, dimension: int) -> None:
    light = path.stage.lights.items[index]
    count = sources.face_light(path, light, wanted)
    if not count:
        return
    second = _second_source(path, light)
    is_plain = second == FROM_LIGHT and brdfs.is_matte(path.reflectance) and not sources.is_filtered(path, light)
    colour = emitted(light.colour, path.lanes) * (light.strength * factor / float(count))
    total, source = splat(0.0), FROM_LIGHT
    while True:
        stream = open_stream(path.sampler, dimension + 4 * index + 4 + source, count)
        first = 0
        while first < count:
            sources.draw(path, light, stream, first, min(count - first, WIDTH), source)
            watches = path.layer_count > 0 and path.is_first and source == FROM_LIGHT
            unshadowed = _irradiance(path) if watches else 0.0
            sources.test_visibility(path)
            if watches:
                shares = vec(unshadowed, unshadowed - _irradiance(path), 0.0)
                add_to_layer(path, SHADOW, shares * dot(as_rgb(path, colour), splat(1.0)))
            if path.fan.live:
                total += (
                    path.reflectance.diffuse * (_irradiance(path) / PI)
                    if is_plain
                    else _reflected(path, light, source, second)
                )
            first += WIDTH
        if source == second:
            break
        source = second
    deposit(path, light.layer, total * colour)


@inline
def add_direct_light(path: Path, wanted: int, dimension: int) -> None:
    lights, surface, reflectance = path.stage.lights, path.surface, path.reflectance
    path.outlook.normal, path.outlook.limit = surface.shading_normal, FAR
    if reflectance.lobe_share > 0.0:
        path.lobe_peak = max(brdfs.lobe_pdf(reflectance, reflectance.to_viewer * vec(-1.0, -1.0, 1.0)), 1e-6)
    for index in range(lights.direct_count):
        _add_light(path, index, wanted, 1.0, dimension)
    if lights.has_tree:
        shares = local(Shares)
        start_dealing(shares, wanted * SHARED if path.is_first else wanted, pair(path.sampler, dimension + 2)[0])
        while True:
            index, count, factor = deal_next(lights.nodes, shares, surface.position, surface.shading_normal)
            if not count:
                break
            _add_light(path, index, count, factor, dimension)
