"""MERL's `.binary`: three sizes, then the red, green and blue planes over θh, θd and φd."""

import math
import struct

import numpy as np

from brdf.errors import BrdfError
from brdf.models.table import HALF_VECTOR, Table

_SCALE = np.array([1.0, 1.15, 1.66]) / 1500
_HEADER = struct.Struct("<3i")


def recognises(data: bytes) -> bool:
    return len(data) >= _HEADER.size and all(2 <= size <= 1024 for size in _HEADER.unpack_from(data))


def read(data: bytes) -> Table:
    from scipy.ndimage import distance_transform_edt

    shape = _HEADER.unpack_from(data)
    expected = _HEADER.size + 24 * math.prod(shape)
    if len(data) != expected:
        state = "is cut off" if len(data) < expected else "is too long"
        raise BrdfError(f"this MERL file {state}: it has {len(data):,} bytes, but its header needs {expected:,}")
    values = np.moveaxis(np.frombuffer(data, "<f8", offset=_HEADER.size).reshape(3, *shape), 0, -1) * _SCALE
    missing = (values < 0).any(axis=-1)
    if missing.all():
        raise BrdfError("this MERL file marks every cell as not measured")
    # The nearest measured cell, by preference along θd, which keeps the half vector.
    nearest = distance_transform_edt(missing, (4, 1, 4), return_distances=False, return_indices=True)
    values = values[tuple(nearest)]
    if shape[2] != 360:  # half of the circle is stored, and reciprocity gives the rest
        values = np.concatenate([values, values], axis=2)
    theta_h, theta_d, phi_d = ((np.arange(size) + 0.5) / size for size in values.shape[:3])
    table = Table([90 * theta_h**2, [0], 90 * theta_d, 360 * phi_d], values[:, None], layout=HALF_VECTOR)
    table.facts = {"format": "MERL", "cells filled from the nearest": f"{missing.mean():.0%}"}
    return table
