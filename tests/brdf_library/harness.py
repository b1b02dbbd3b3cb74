"""What any BRDF must pass. Each function measures one thing through the public interface."""

import numpy as np
from brdf_library.formulas import dot, random_pairs, unit
from scipy.stats import chi2

SIGNIFICANCE = 1e-5
_BINS, _RINGS, _SECTORS = 12, 768, 288  # the quadrature's cells do not straddle the steps of a table's pdf


def _cells(fixed, rings, sectors):
    """Directions and solid angles for even cells of (1 − cos θh)^¼ and φh."""
    edges = np.linspace(0, 1, rings + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    half = unit(np.degrees(np.arccos(1 - middles[:, None] ** 4)), 360 * (np.arange(sectors) + 0.5) / sectors - 180)
    others = 2 * dot(half, fixed) * half - fixed
    sizes = np.diff(edges**4)[:, None] * (2 * np.pi / sectors) * 4 * dot(half, fixed)[..., 0]
    return others, np.where(others[..., 2] > 0, sizes, 0)


def chi_square(model, to_viewer, count=200_000):
    """The p-value of the claim that `sample` follows `pdf`."""
    to_light, sizes = _cells(to_viewer, _RINGS, _SECTORS)
    chances = model.pdf(to_viewer, to_light) * sizes
    expected = count * chances.reshape(_BINS, _RINGS // _BINS, _BINS, -1).sum((1, 3)).ravel()
    drawn = model.sample(to_viewer, *np.random.default_rng(1).random((2, count)))
    assert np.allclose(dot(drawn, drawn), 1, atol=1e-4)
    x, y, z = (drawn[drawn[:, 2] > 0] + to_viewer).T
    rings = (1 - z / np.sqrt(x**2 + y**2 + z**2)) ** 0.25
    sectors = np.arctan2(y, x) / (2 * np.pi) + 0.5
    places = [np.minimum((each * _BINS).astype(int), _BINS - 1) for each in (rings, sectors)]
    observed = np.bincount(places[0] * _BINS + places[1], minlength=_BINS**2)
    # One more bin pools the sparse ones with whatever fell below the horizon.
    full = expected > 50
    observed, expected = (np.append(each[full], count - each[full].sum()) for each in (observed, expected))
    variance = np.abs(expected) + (5e-4 * count) ** 2 * (np.arange(len(expected)) == full.sum())  # of the quadrature
    return chi2.sf(((observed - expected) ** 2 / variance).sum(), full.sum())


def asymmetry(model):
    """The greatest relative change when light and viewer swap."""
    one, other = random_pairs(2000, steepest=80)
    return np.abs(model.evaluate_directions(one, other) / model.evaluate_directions(other, one) - 1).max()


def integrated_albedo(model, fixed, wavelength=None, fixed_is_light=False, count=200):
    others, sizes = _cells(fixed, count, count)
    others, weights = others[sizes > 0], (sizes * others[..., 2])[sizes > 0]
    pair = (others[:, None], fixed) if fixed_is_light else (fixed, others[:, None])
    return np.tensordot(weights, model.evaluate_directions(*pair, wavelength), 1).ravel()


def sampled_albedo(model, to_viewer, count=100_000):
    """The mean of f cos / pdf, and its standard error."""
    drawn = model.sample(to_viewer, *np.random.default_rng(2).random((2, count)))
    density = np.maximum(model.pdf(to_viewer, drawn), 1e-30)[:, None]
    weights = model.evaluate_directions(to_viewer, drawn) * drawn[:, 2:] / density
    return weights.mean(0), weights.std(0) / np.sqrt(count)
