"""Where a penumbra really ends, when too few samples fall in the last corner of a light to show it.

Near that end, the share that is hidden, or that is seen, grows as a power of the distance from it: the cube, for the
corner of a glowing box.
"""

from collections.abc import Callable

import numpy as np

SAMPLES = 1 << 19
_METERS = 10
_LARGEST_SHARE = 3e-3  # beyond it, other corners take part
_FEWEST_SAMPLES = 8
_POWERS = np.linspace(1, 4, 61)


def tail_end(share_at: Callable[[np.ndarray], np.ndarray], edge: float, inwards: float) -> float:
    """`edge` is where fewer samples found it, and `inwards` leads from there across the penumbra."""
    depths = np.linspace(0, 1, _METERS) ** 2 * 0.1 - 0.01
    shares = share_at(edge + depths * inwards)
    is_usable = (shares > _FEWEST_SAMPLES / SAMPLES) & (np.fmax.accumulate(shares) < _LARGEST_SHARE)
    depths, shares = depths[is_usable], shares[is_usable]
    if len(depths) < 4:
        return edge

    def fit(power: float) -> tuple[float, float]:
        """Counts of samples vary as their roots do. Returns the misfit, and the depth at which the share is 0."""
        roots = shares ** (1 / power)
        slope, offset = np.polyfit(depths, roots, 1, w=np.sqrt(shares) / roots)
        fitted = np.maximum(slope * depths + offset, 0) ** power
        return float(((fitted - shares) ** 2 / shares).sum()), float(-offset / slope)

    return edge + inwards * float(np.clip(min(map(fit, _POWERS))[1], -0.1, 0))
