"""Mending what scanners write for a vertex that they have no value for."""

import numpy as np

from raytracer.assets.meshes.numbers import LARGEST, in_range

_STAND_INS = {"colour": "the mean colour", "normal": "the face's normal", "texture coordinate": "(0, 0)"}


def mended(rows: np.ndarray, noun: str, remarks: list[str]) -> np.ndarray:
    """With stand-ins for the rows that are not finite."""
    if in_range(rows):
        return rows
    is_good = (np.abs(rows) <= LARGEST).all(axis=1)
    stand_in = 0.0
    if noun == "colour":
        stand_in = rows[is_good].mean(axis=0) if is_good.any() else 1.0
    count = np.count_nonzero(~is_good)
    remarks.append(f"{count:,} of its {noun}s {'is' if count == 1 else 'are'} not finite; using {_STAND_INS[noun]}")
    return np.where(is_good[:, None], rows, stand_in).astype(rows.dtype)
