import numpy as np
import pytest

from raytracer.analysis.report import Table
from raytracer.analysis.statistics import compare, fit_slope, largest_outlier
from raytracer.analysis.wording import percent


def test_slope_intervals_cover_the_true_slope():
    random, x = np.random.default_rng(1), np.tile(2.0 ** np.arange(4), 2)
    groups = np.repeat([0, 1], 4)
    fits = [fit_slope(x, (1 + 9 * groups) * x**-0.75 * random.lognormal(0, 0.1, 8), groups) for _ in range(1000)]
    assert np.mean([abs(fit.value + 0.75) <= fit.margin for fit in fits]) == pytest.approx(0.95, abs=0.025)
    assert fit_slope(x[:2], x[:2]) is None


def test_the_test_for_bias_passes_noise_and_catches_bias_and_nan():
    random, truth, levels = np.random.default_rng(2), np.ones((10, 3)), np.ones(10)
    runs = random.normal(1, 0.002, (200, 10, 32, 3))
    assert sum(not compare(run, truth, levels, 30).holds for run in runs) <= 1
    assert not any(compare(run * 1.005, truth, levels, 30).holds for run in runs)
    runs[0, 0, 0, 0] = np.nan
    assert not compare(runs[0], truth, levels, 30).holds


def test_an_outlier_is_told_from_ordinary_scatter():
    replicates = np.random.default_rng(3).normal(5, 1, (500, 32))
    assert np.mean(largest_outlier(replicates) > 0) < 0.1
    replicates[:, 7] -= 100
    assert largest_outlier(replicates) == pytest.approx(96, abs=6)


def test_names_stay_text_in_every_form():
    table = Table(["name", "value"], [["=1+1", -2.0], ["<b>\x1b[2J", None]])
    assert table.csv().splitlines()[1] == "'=1+1,-2.0"
    assert "<b>" not in table.html()
    assert "\x1b" not in table.text()


def test_percentages_have_two_figures():
    assert [percent(share) for share in (0.123, 0.00123, 1.2e-6, 0)] == ["12%", "0.12%", "0.00012%", "0%"]
