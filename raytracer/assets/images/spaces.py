"""Colour spaces, from chromaticities and from ICC profiles."""

import struct
from collections.abc import Sequence

import numpy as np

from raytracer.assets.images.stored import ColourSpace
from raytracer.assets.images.values import srgb_to_linear

# The x and y of red, green, blue and white.
SRGB = (0.64, 0.33, 0.3, 0.6, 0.15, 0.06, 0.3127, 0.329)
XYZ = (1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3)
STEPS = np.linspace(0, 1, 65536)
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
_ROUNDING = 0.003  # profiles of sRGB itself differ from it by less
_MOST_TAGS = 1000


def from_chromaticities(chromaticities: Sequence[float]) -> np.ndarray | None:
    """The matrix to linear sRGB that keeps white white. None for sRGB itself, and for numbers that are no space."""
    if np.allclose(chromaticities, XYZ, atol=1e-3):  # these are measurements, whose white is not to be adapted
        return np.linalg.inv(_to_xyz(SRGB)).astype(np.float32)
    try:
        to_xyz = _to_xyz(chromaticities)
    except np.linalg.LinAlgError:
        return None
    return _to_srgb(to_xyz)


def from_profile(profile: bytes, is_float: bool = False) -> ColourSpace:
    """Profiles for RGB and grey hold a curve for each channel, and for RGB the XYZ of each primary."""
    try:
        curves, primaries = _read_profile(profile)
    except (KeyError, ValueError, struct.error):
        return ColourSpace(warnings=("its colour profile is damaged or made of tables, so it is read as sRGB",))
    curve = np.mean(curves, axis=0)
    warnings = []
    if np.ptp(curves, axis=0).max() > _ROUNDING:
        warnings.append("its colour profile has a different curve for each channel; their mean is used")
    if is_float and np.abs(curve - STEPS).max() > _ROUNDING:
        warnings.append("the curve of its colour profile is ignored, since float images are read as linear")
    is_srgb = np.abs(curve - srgb_to_linear(STEPS)).max() < _ROUNDING
    return ColourSpace(None if is_srgb else curve, None if primaries is None else _to_srgb(primaries), tuple(warnings))


def _to_xyz(chromaticities: Sequence[float]) -> np.ndarray:
    x, y = np.reshape(chromaticities, (4, 2)).T
    columns = np.array([x, y, 1 - x - y], float)
    return columns[:, :3] * np.linalg.solve(columns[:, :3], columns[:, 3] / y[3])


def _to_srgb(to_xyz: np.ndarray) -> np.ndarray | None:
    """Bradford's adaptation takes the one white to the other."""
    own, srgb = (_BRADFORD @ each for each in (to_xyz, _to_xyz(SRGB)))
    matrix = np.linalg.solve(srgb / srgb.sum(axis=1, keepdims=True), own / own.sum(axis=1, keepdims=True))
    return matrix.astype(np.float32) if _ROUNDING < np.abs(matrix - np.eye(3)).max() < 100 else None


def _read_profile(profile: bytes) -> tuple[list[np.ndarray], np.ndarray | None]:
    colours, connection = struct.unpack_from("4s4s", profile, 16)
    (count,) = struct.unpack_from(">I", profile, 128)
    if connection != b"XYZ " or count > _MOST_TAGS:
        raise ValueError
    entries = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * count])
    tags = {name: memoryview(profile)[start : start + size] for name, start, size in entries}
    if colours == b"GRAY":
        return [_curve(tags[b"kTRC"])], None
    channels = b"r", b"g", b"b"
    primaries = np.transpose([_fixed_point(tags[channel + b"XYZ"], 8, 3) for channel in channels])
    return [_curve(tags[channel + b"TRC"]) for channel in channels], primaries


def _fixed_point(tag: memoryview, start: int, count: int) -> np.ndarray:
    return np.frombuffer(tag, ">i4", count, start) / 65536


def _curve(tag: memoryview) -> np.ndarray:
    if tag[:4] == b"curv":
        table = np.frombuffer(tag, ">u2", struct.unpack_from(">I", tag, 8)[0], 12)
        if len(table) < 2:
            return STEPS ** (table[0] / 256 if len(table) else 1)
        return np.interp(STEPS, np.linspace(0, 1, len(table)), table / 65535)
    if tag[:4] != b"para":
        raise ValueError
    (form,) = struct.unpack_from(">H", tag, 8)
    given = _fixed_point(tag, 12, {0: 1, 1: 3, 2: 4, 3: 5, 4: 7}[form])
    # The letters are those of the ICC's specification.
    g, a, b, c, d, e, f = np.append(given, (1, 1, 0, 0, 0, 0, 0)[len(given) :])
    power = np.maximum(a * STEPS + b, 0) ** g
    return (power + c if form < 3 else np.where(d <= STEPS, power + e, c * STEPS + f)).clip(0, 1)
