"""Deal a round's virtual lights out to their regions, as candidates of equal strength."""

from typing import Annotated

from rayjit.language import Double, Int32, Pointer, Struct, inline, local, noinline, precise
from raytracer.sampling.regions import RegionNode, region_of
from raytracer.sampling.sequences import uniform
from raytracer.shading.virtual_lights import MOST_SOURCES, Candidate, SourceRegion, VirtualLight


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
    candidates: Pointer[Candidate]  # as many as the lights, and one more for each region


class _Tallies(Struct):
    strengths: Annotated[Pointer[Double], MOST_SOURCES]
    dues: Annotated[Pointer[Double], MOST_SOURCES]
    dealt: Annotated[Pointer[Int32], MOST_SOURCES]


@inline
def _copy_to(candidate: Candidate, light: VirtualLight) -> None:
    candidate.x, candidate.y, candidate.z = light.position.x, light.position.y, light.position.z
    candidate.normal_x, candidate.normal_y, candidate.normal_z = light.normal.x, light.normal.y, light.normal.z
    candidate.light = light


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
                light.region = region_of(job.sources, light.position, light.normal)
            tallies.strengths[light.region] += light.strength
            regions[light.region].count += 1
    first = 0
    for index in range(MOST_SOURCES):
        regions[index].first = first
        regions[index].strength = tallies.strengths[index] / job.paths
        tallies.strengths[index] = regions[index].count / max(tallies.strengths[index], 1e-300)
        first += regions[index].count + 1  # the spare one is blank, and stands for an empty region
    for batch in range(job.batch_count):
        for index in range(job.batches[batch].count):
            light = job.batches[batch].lights[index]
            region = regions[light.region]
            tallies.dues[light.region] += light.strength * tallies.strengths[light.region]
            due = min(int(tallies.dues[light.region]), region.count)
            for place in range(tallies.dealt[light.region], due):
                _copy_to(job.candidates[region.first + place], light)
            tallies.dealt[light.region] = due
