"""The error of a renderer, from two pictures that differ only in their seed."""

import numpy as np

PATCH = 8


def errors(a: np.ndarray, b: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """Relative and root-mean-square: of a pixel, and of the mean of a patch. `truth` only sets the scale."""
    relative = (a - b) / np.sqrt(2 * (truth**2 + 0.01))
    rows, columns = len(relative) // PATCH, relative.shape[1] // PATCH
    patches = relative[: rows * PATCH, : columns * PATCH].reshape(rows, PATCH, columns, PATCH, 3).mean(axis=(1, 3))
    return float(np.sqrt(np.mean(relative**2))), float(np.sqrt(np.mean(patches**2)))
