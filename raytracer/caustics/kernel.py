"""The one entry of this package. It is compiled when the first scene with a mirror or a glass needs it."""

from rayjit.entry import entry
from rayjit.language import view
from raytracer.caustics.gathering import gather
from raytracer.caustics.planting import Planting, Sorting, plant, sort_candidates
from raytracer.caustics.scouts import Scouting, scout
from raytracer.caustics.sightings import Sighting, find_images
from raytracer.caustics.trials import Merging, Trial, merge_candidates, try_seeds
from raytracer.shading.caustic_light import SOLVE, Query

SCOUT, PLANT, MERGE, TRY, SORT, SIGHT = range(SOLVE + 1, SOLVE + 7)


@entry
def caustics_kernel(order: int, job: int) -> None:
    """`job` is the address of the order's struct."""
    if order == SOLVE:
        gather(view(Query, job))
    elif order == SCOUT:
        scout(view(Scouting, job))
    elif order == PLANT:
        plant(view(Planting, job))
    elif order == MERGE:
        merge_candidates(view(Merging, job))
    elif order == TRY:
        try_seeds(view(Trial, job))
    elif order == SORT:
        sort_candidates(view(Sorting, job))
    else:
        find_images(view(Sighting, job))
