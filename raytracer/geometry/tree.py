"""Build a tree on all cores. Its shape does not depend on how many there are."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from brdf.jit.memory import Memory, records
from raytracer.geometry import building
from raytracer.geometry.building import Box, Source, Span, tree_builder
from raytracer.geometry.records import Node

_SMALLEST_TASK = 8192


def build_tree(
    memory: Memory, vertices: np.ndarray, faces: np.ndarray, threads: int, boxes: np.ndarray | None = None, **more: Any
) -> int:
    """The root of a tree over triangles and, with `boxes` (n, 2, 3), instances. `more` holds fields of `Source`."""
    count = len(faces) + (0 if boxes is None else len(boxes))
    items, scratch = records(Box, count), Memory()
    if boxes is not None:
        items["low"][len(faces) :, :3], items["high"][len(faces) :, :3] = boxes[:, 0], boxes[:, 1]
    source = scratch.new(Source, items=items, triangle_count=len(faces), vertices=vertices, faces=faces, **more)
    root = np.zeros(1, np.int64)
    task_size = max(_SMALLEST_TASK, count // 24)

    def span(begin: int, end: int) -> np.ndarray:
        return scratch.new(Span, begin=begin, end=min(end, count), slot=root)

    def grow(start: np.ndarray) -> list[np.ndarray]:
        spans, size = records(Span, 4), int(start["end"][0] - start["begin"][0])
        spans[0] = start[0]
        whole = size <= task_size
        # Enough for the worst case; the pages that stay unused cost nothing.
        space = records(Node, 5 * size + 4 if whole else 1)
        left = tree_builder(source, building.GROW if whole else building.GROW_ONE_NODE, spans, memory.address(space))
        return [spans[i : i + 1] for i in range(left)]

    with ThreadPoolExecutor(threads) as pool:
        chunks = [span(begin, begin + task_size) for begin in range(0, count, task_size)]
        list(pool.map(lambda chunk: tree_builder(source, building.BOUND, chunk, 0), chunks))
        whole_span = span(0, count)
        tree_builder(source, building.START, whole_span, 0)
        tasks = [pool.submit(grow, whole_span)]
        for task in tasks:
            tasks += [pool.submit(grow, child) for child in task.result()]
    return int(root[0])
