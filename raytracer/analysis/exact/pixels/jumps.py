"""Cut a cell along a jump that no edge marked, such as the line where two objects meet."""

from rayjit.language import (
    Doubles,
    Pointer,
    inline,
    local,
    noinline,
    precise,
)
from rayjit.wide_vectors import (
    cross,
    normalize,
    vec,
)
from raytracer.analysis.exact.pixels.cells import INSET, Cell, Cells, insets_of, place_at, push_left_part
from raytracer.analysis.exact.radiance import Sample, take_sample
from raytracer.analysis.exact.records import Probe
from raytracer.analysis.exact.visibility.views import View

_HALVINGS = 17


@noinline
@precise
def _signature_at(probe: Probe, view: View, place: Doubles) -> int:
    sample = local(Sample)
    probe.wants_only_signature = True
    take_sample(probe, view, place.x, place.y, sample)
    probe.wants_only_signature = False
    return sample.signature


@inline
@precise
def _sampled_corner(cell: Cell, corner: int) -> Doubles:
    inset_s, inset_t = insets_of(cell)
    return place_at(cell, 1.0 - inset_s if (corner + 1) & 2 else inset_s, 1.0 - inset_t if corner & 2 else inset_t)


@noinline
@precise
def _jump_along(probe: Probe, view: View, cell: Cell, side: int, signature: int) -> Doubles:
    """By bisection, from the signature at the side's start."""
    inside = _sampled_corner(cell, side)
    outside = _sampled_corner(cell, side + 1)
    for _ in range(_HALVINGS):
        middle = (inside + outside) * 0.5
        if _signature_at(probe, view, middle) == signature:
            inside = middle
        else:
            outside = middle
    return (inside + outside) * 0.5


@noinline
@precise
def cut_at_jump(probe: Probe, view: View, cells: Cells, cell: Cell, corners: Pointer[Sample]) -> bool:
    """If one straight jump crosses it."""
    sides = 0
    first = last = -1
    for side in range(4):
        if corners[side].signature != corners[(side + 1) & 3].signature:
            sides += 1
            first, last = last, side
    if sides != 2:
        return False
    start = _jump_along(probe, view, cell, first, corners[first].signature)
    end = _jump_along(probe, view, cell, last, corners[last].signature)
    middle = (start + end) * 0.5
    left = normalize(cross(vec(0.0, 0.0, 1.0), end - start)) * (INSET / 3.0)
    if _signature_at(probe, view, middle + left) != corners[first].signature:
        return False
    if _signature_at(probe, view, middle - left) != corners[last].signature:
        return False
    probe.follows_curves = True
    push_left_part(cells, cell, start, end)
    push_left_part(cells, cell, end, start)
    return True
