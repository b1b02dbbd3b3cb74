"""Build a BVH on all cores. Its shape does not depend on how many there are."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from rayjit.memory import Memory, layout, records
from raytracer.geometry import bvh_builder
from raytracer.geometry.bvh_builder import NODE_BYTES, PACK_BYTES, Box, Source, Span, build_nodes
from raytracer.geometry.slivers import SMALLEST_CROWD, with_slivers_cut
from raytracer.pages import fresh_zeros, release

_SMALLEST_TASK = 8192
_MOST_BYTES_EACH = NODE_BYTES + PACK_BYTES


def build_bvh(
    memory: Memory, vertices: np.ndarray, faces: np.ndarray, threads: int, boxes: np.ndarray | None = None, **more: Any
) -> int:
    """The root of a BVH over triangles and, with `boxes` (n, 2, 3), instances. `more` holds fields of `Source`."""
    count = len(faces) + (0 if boxes is None else len(boxes))
    items = fresh_zeros(count, layout(Box))
    scratch = Memory()
    if boxes is not None:
        items["low"][len(faces) :, :3] = boxes[:, 0]
        items["high"][len(faces) :, :3] = boxes[:, 1]
    is_sliver = np.zeros(len(faces), bool)
    source = scratch.new(
        Source,
        items=items,
        triangle_count=len(faces),
        vertices=vertices,
        faces=faces,
        is_sliver=is_sliver.view(np.uint8),
        **more,
    )
    root = np.zeros(1, np.int64)
    task_size = max(_SMALLEST_TASK, count // 24)

    def span(begin: int, end: int) -> np.ndarray:
        return scratch.new(Span, begin=begin, end=min(end, len(items)), slot=root)

    def grow(start: np.ndarray) -> list[np.ndarray]:
        spans = records(Span, 4)
        begin, end = int(start["begin"][0]), int(start["end"][0])
        spans[0] = start[0]
        whole = end - begin <= task_size
        # Enough for the worst case; the pages that stay unused cost nothing.
        size = _MOST_BYTES_EACH * (end - begin + 1) if whole else NODE_BYTES
        space = fresh_zeros(size, np.uint8, filled=PACK_BYTES / 4 / _MOST_BYTES_EACH)
        left = build_nodes(
            source, bvh_builder.GROW if whole else bvh_builder.GROW_ONE_NODE, spans, memory.address(space)
        )
        if whole:
            release(items, begin, end)
        return [spans[i : i + 1] for i in range(left)]

    with ThreadPoolExecutor(threads) as pool:
        chunks = [span(begin, begin + task_size) for begin in range(0, count, task_size)]
        list(pool.map(lambda chunk: build_nodes(source, bvh_builder.BOUND, chunk, 0), chunks))
        if np.count_nonzero(is_sliver) >= SMALLEST_CROWD:
            items = with_slivers_cut(items, np.flatnonzero(is_sliver), vertices, faces)
            scratch.fill(Source, source[0], items=scratch.address(items))
        whole_span = span(0, len(items))
        build_nodes(source, bvh_builder.START, whole_span, 0)
        tasks = [pool.submit(grow, whole_span)]
        for task in tasks:
            tasks += [pool.submit(grow, child) for child in task.result()]
    return int(root[0])
