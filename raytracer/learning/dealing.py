"""Deal a round's virtual lights out to their regions, as candidates of equal strength."""

from typing import Annotated

from rayjit.language import Double, Int32, Pointer, Struct, address, inline, local, noinline, precise, view
from rayjit.vectors import normalize
from raytracer.sampling.regions import RegionNode, region_of
from raytracer.sampling.sequences import uniform
from raytracer.shading.virtual_lights import MOST_SOURCES, Candidate4, SourceRegion, VirtualLight


class Batch(Struct):
    lights: Pointer[VirtualLight]
    count: int


class Dealing(Struct):
    batches: Pointer[Batch]
    batch_count: int
    paths: float  # that made them all
    key: int
    sources: Pointer[RegionNode]  # if the lights do not know their regions yet
    regions: Pointer[SourceRegion]
    candidates: Pointer[Candidate4]  # a quarter as many as the lights, and two more for each region


class _Tallies(Struct):
    strengths: Annotated[Pointer[Double], MOST_SOURCES]
    dues: Annotated[Pointer[Double], MOST_SOURCES]
    dealt: Annotated[Pointer[Int32], MOST_SOURCES]


class _Floats(Struct):
    of: Annotated[Pointer[float], 16]


@inline
def _copy_to(four: Candidate4, lane: int, light: VirtualLight) -> None:
    position = view(_Floats, address(four.position)).of + lane
    normal = view(_Floats, address(four.normal)).of + lane
    lobe = view(_Floats, address(four.lobe)).of + lane
    position[0], position[4], position[8] = light.position.x, light.position.y, light.position.z
    normal[0], normal[4], normal[8] = light.normal.x, light.normal.y, light.normal.z
    lobe[0], lobe[4], lobe[8], lobe[12] = light.lobe.x, light.lobe.y, light.lobe.z, light.lobe.w
    four.lights[lane] = light


@noinline
@precise
def deal(job: Dealing) -> None:
    """By systematic resampling, so each light's expected share of its region's candidates is that of its strength."""
    tallies = local(_Tallies)
    regions = job.regions
    for index in range(MOST_SOURCES):
        tallies.strengths[index] = 0.0
        tallies.dues[index] = uniform(job.key, index) + 2.0**-25
        tallies.dealt[index] = 0
    for batch in range(job.batch_count):
        for index in range(job.batches[batch].count):
            light = job.batches[batch].lights[index]
            if job.sources:
                light.region = region_of(job.sources, light.position, normalize(light.normal))
            tallies.strengths[light.region] += light.strength
            regions[light.region].count += 1
    first = 0
    for index in range(MOST_SOURCES):
        regions[index].first = first
        regions[index].count = regions[index].count + 3 >> 2
        regions[index].strength = tallies.strengths[index] / job.paths
        tallies.strengths[index] = 4 * regions[index].count / max(tallies.strengths[index], 1e-300)
        first += regions[index].count + 1  # the spare one is blank, and stands for an empty region
    for batch in range(job.batch_count):
        for index in range(job.batches[batch].count):
            light = job.batches[batch].lights[index]
            region = regions[light.region]
            tallies.dues[light.region] += light.strength * tallies.strengths[light.region]
            due = min(int(tallies.dues[light.region]), 4 * region.count)
            for place in range(tallies.dealt[light.region], due):
                # Across the fours first, so that the lights of one path, and the copies of one light, part.
                _copy_to(job.candidates[region.first + place % region.count], place // region.count, light)
            tallies.dealt[light.region] = due
