"""Mistakes that move pixels: a flipped image, swapped channels and a shift."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage
from scipy.stats import rankdata

from raytracer.analysis.comparing.images import Image
from raytracer.analysis.comparing.mistakes import Mistake
from raytracer.analysis.comparing.standard import Standard, moved

Rearrangement = Callable[[np.ndarray], np.ndarray]
_UPSIDE_DOWN = Mistake("flipped", "The image is flipped upside down: row 0 must be the top.")
_MIRRORED = Mistake("flipped", "The image is flipped left to right: check the sign of the camera's x axis.")
_TURNED = Mistake("flipped", "The image is flipped both ways: row 0 must be the top, and column 0 the left.")
_FLIPS: dict[Mistake, Rearrangement] = {_UPSIDE_DOWN: np.flipud, _MIRRORED: np.fliplr, _TURNED: lambda a: a[::-1, ::-1]}
_SWAPPED = Mistake("channels", "Red and blue are swapped.")
_ZOOMS = np.geomspace(0.4, 2.5, 123)
_SAME_RANKS = 0.04  # the mean difference of ranks, from 0 to 1, at which two pictures show the same
_ZOOM_PIXELS = 8000
_SEARCH_STEPS = 4, 2, 1, 1, 0.5  # in pixels
_SIGMAS = 4.5


def _tones(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Smoothed and ranked from 0 to 1, so that they depend on neither noise, exposure nor gamma."""
    smooth = ndimage.uniform_filter(np.where(known, values, 0), 3, mode="nearest")
    ordered = np.sort(smooth[known])
    return (np.searchsorted(ordered, smooth, "left") + np.searchsorted(ordered, smooth, "right")) / (2 * len(ordered))


def _known(image: Image, standard: Standard) -> np.ndarray:
    return standard.covered & np.isfinite(image.stored).all(axis=2)


def unflipped(image: Image, standard: Standard) -> tuple[Image, list[Mistake]]:
    wanted = _tones(standard.radiance.mean(axis=2), standard.covered)

    def misfit(each: Image) -> float:
        known = _known(each, standard)
        return float(np.abs(_tones(each.stored.mean(axis=2), known) - wanted)[known].mean()) if known.any() else np.inf

    misfits = {mistake: misfit(image.with_pixels(flip)) for mistake, flip in _FLIPS.items()}
    # In a symmetric scene, flipping both ways fits as well as flipping one.
    best = next(mistake for mistake, each in misfits.items() if each <= 1.2 * min(misfits.values()))
    return (image.with_pixels(_FLIPS[best]), [best]) if misfits[best] < 0.7 * misfit(image) else (image, [])


def zoom_mistakes(image: Image, standard: Standard) -> list[Mistake]:
    """A field of view that is too wide or too narrow."""
    known = _known(image, standard)
    rows, columns = np.nonzero(known)
    some = slice(None, None, len(rows) // _ZOOM_PIXELS + 1)
    middle = (np.array(known.shape)[:, None] - 1) / 2
    offsets = np.array([rows[some], columns[some]]) - middle
    seen, wanted = (
        ndimage.uniform_filter(np.where(known, each.mean(axis=2), 0), 3) for each in (image.stored, standard.radiance)
    )

    def misfit(zoom: float) -> float:
        """By ranks, over what both pictures show."""
        places = middle + offsets * min(zoom, 1), middle + offsets / max(zoom, 1)
        first, second = (
            rankdata(ndimage.map_coordinates(each, at, order=1))
            for each, at in zip((seen, wanted), places, strict=True)
        )
        return float(np.abs(first - second).mean() / len(first))

    best = min(_ZOOMS, key=misfit)
    if abs(np.log(best)) < 0.03 or misfit(best) >= min(0.4 * misfit(1), _SAME_RANKS):
        return []
    how = "narrow" if best > 1 else "wide"
    text = f"Its field of view is too {how}: things are {best:.2f} times their size. `fov` is the whole vertical angle."
    return [Mistake("field_of_view", text)]


def unswapped(image: Image, standard: Standard) -> tuple[Image, list[Mistake]]:
    known = _known(image, standard)
    warmths = [np.where(known, each[..., 0] - each[..., 2], 0) for each in (image.stored, standard.radiance)]
    first, second = (ndimage.uniform_filter(each, 3) for each in warmths)
    is_tinted = np.abs(second).sum() > 1e-3 * np.nansum(np.abs(standard.radiance))
    if is_tinted and (first * second).sum() < -0.5 * np.linalg.norm(first) * np.linalg.norm(second):
        return image.with_pixels(lambda pixels: pixels[..., ::-1]), [_SWAPPED]
    return image, []


def shift_of(radiance: np.ndarray, standard: Standard) -> tuple[float, float]:
    """How far right and down an image lies from its standard, to half a pixel. It must be beyond doubt."""
    seen = radiance.mean(axis=2)
    known = np.isfinite(seen) & standard.covered
    inner = ndimage.binary_erosion(known)
    if not inner.any():
        return 0, 0
    # The edge of one lamp must not outvote all the others.
    limit = 3 * np.quantile(standard.radiance.mean(axis=2)[inner], 0.9) or np.inf
    others = [standard.filterings[0], *([] if standard.at_centres is None else [standard.at_centres])]
    seen, wanted, *filtered = (
        np.where(known, each.mean(axis=2), 0).clip(0, limit) for each in (radiance, standard.radiance, *others)
    )
    seen *= wanted.sum() / (seen.sum() or 1)  # else an image that is too dark would seem to have moved into the dark

    def residuals(shift: tuple[float, float]) -> np.ndarray:
        return (seen - moved(wanted, *shift))[inner]

    best = 0.0, 0.0
    for step in _SEARCH_STEPS:
        nearby = [(best[0] + step * x, best[1] + step * y) for x in (0, -1, 1) for y in (0, -1, 1)]
        best = min(nearby, key=lambda shift: np.square(residuals(shift)).sum())
    left = residuals(best)
    # Half a pixel's shift also blurs, which alone would suit a filtered image. The opposite shift blurs as much.
    rivals = [residuals((0, 0)), residuals((-best[0], -best[1])), *((seen - each)[inner] for each in filtered)]
    is_sure = all((rival**2 - left**2).sum() > 2 * _SIGMAS * np.linalg.norm((rival - left) * left) for rival in rivals)
    return best if is_sure and max(map(abs, best)) < sum(_SEARCH_STEPS) else (0, 0)


def shift_mistake(right: float, down: float) -> Mistake:
    steps = [
        f"{abs(size):g} pixel{'s' * (abs(size) > 1)} {ways[size > 0]}"
        for size, ways in ((right, ("to the left", "to the right")), (down, ("up", "down")))
        if size
    ]
    advice = "; a pixel's centre is at column + ½ and row + ½" if max(abs(right), abs(down)) <= 1 else ""
    return Mistake("shifted", f"The image is shifted {' and '.join(steps)}{advice}.")
