"""Build a BVH on all cores. Its shape does not depend on how many there are."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from rayjit.memory import Memory, records
from raytracer.geometry import bvh_builder
from raytracer.geometry.bvh_builder import Box, Source, Span, build_nodes
from raytracer.geometry.records import Node

_SMALLEST_TASK = 8192


def build_bvh(
    memory: Memory, vertices: np.ndarray, faces: np.ndarray, threads: int, boxes: np.ndarray | None = None, **more: Any
) -> int:
    """The root of a BVH over triangles and, with `boxes` (n, 2, 3), instances. `more` holds fields of `Source`."""
    count = len(faces) + (0 if boxes is None else len(boxes))
    items = records(Box, count)
    scratch = Memory()
    if boxes is not None:
        items["low"][len(faces) :, :3] = boxes[:, 0]
        items["high"][len(faces) :, :3] = boxes[:, 1]
    source = scratch.new(Source, items=items, triangle_count=len(faces), vertices=vertices, faces=faces, **more)
    root = np.zeros(1, np.int64)
    task_size = max(_SMALLEST_TASK, count // 24)

    def span(begin: int, end: int) -> np.ndarray:
        return scratch.new(Span, begin=begin, end=min(end, count), slot=root)

    def grow(start: np.ndarray) -> list[np.ndarray]:
        spans = records(Span, 4)
        size = int(start["end"][0] - start["begin"][0])
        spans[0] = start[0]
        whole = size <= task_size
        # Enough for the worst case; the pages that stay unused cost nothing.
        space = records(Node, 5 * size + 4 if whole else 1)
        left = build_nodes(
            source, bvh_builder.GROW if whole else bvh_builder.GROW_ONE_NODE, spans, memory.address(space)
        )
        return [spans[i : i + 1] for i in range(left)]

    with ThreadPoolExecutor(threads) as pool:
        chunks = [span(begin, begin + task_size) for begin in range(0, count, task_size)]
        list(pool.map(lambda chunk: build_nodes(source, bvh_builder.BOUND, chunk, 0), chunks))
        whole_span = span(0, count)
        build_nodes(source, bvh_builder.START, whole_span, 0)
        tasks = [pool.submit(grow, whole_span)]
        for task in tasks:
            tasks += [pool.submit(grow, child) for child in task.result()]
    return int(root[0])
