"""Biased, not biased, or undecided: what the comparisons have the power to say."""

import math
from dataclasses import dataclass

import numpy as np

from raytracer.analysis.convergence.probing import LONG_RUN, Site
from raytracer.analysis.convergence.rates import DEFAULT, Method
from raytracer.analysis.statistics import Comparison
from raytracer.analysis.wording import percent
from raytracer.scene.settings import MAX_LIGHT_SAMPLES

WIDEST_ALLOWANCE = 0.02  # a test that would let a larger bias pass has not shown that there is none
MAX_REPLICATES = 4096
_SPARE_SAMPLES = 1.5  # the next run's allowance will be as random as this one's


@dataclass
class Verdict:
    sites: list[Site]
    comparisons: dict[Method, Comparison]
    max_samples: int
    replicates: int

    @property
    def passed(self) -> bool | None:
        """None if undecided. Any sampler can fail, but only the one that renders use must be tested sharply."""
        if not all(comparison.holds for comparison in self.comparisons.values()):
            return False
        return True if self._is_decided(DEFAULT) else None

    def sharpness(self, method: Method) -> float:
        """The largest bias that could have passed at any probe."""
        return float(self._allowances(method).max())

    def word_for(self, method: Method) -> str:
        if not self.comparisons[method].holds:
            return "BIASED"
        return "ok" if self._is_decided(method) else "undecided"

    def _is_decided(self, method: Method) -> bool:
        return self.sharpness(method) <= WIDEST_ALLOWANCE

    def _allowances(self, method: Method) -> np.ndarray:
        """As shares of the brightest probe where that is less: a sun outside says nothing about the light indoors."""
        levels = np.array([site.level for site in self.sites])
        brightest = max(np.abs(site.value).max() for site in self.sites) or np.inf
        return self.comparisons[method].allowed.max(axis=1) * np.maximum(levels / brightest, levels > 0)

    def __str__(self) -> str:
        if self.passed is None:
            return self._undecided()
        return self._agreement() if self.passed else self._bias()

    @property
    def _long_runs(self) -> int:
        return sum(site.method == LONG_RUN for site in self.sites)

    @property
    def _truth(self) -> str:
        if self._long_runs == len(self.sites):
            return "a long run"
        return f"the exact answer (a long run at {self._long_runs})" if self._long_runs else "the exact answer"

    def _bias(self) -> str:
        failed = [(method, *each.worst) for method, each in self.comparisons.items() if not each.holds]
        method, error, allowed = min(failed, key=lambda each: each[2] / abs(each[1]))
        return f"BIASED: {method} is {percent(error, True)} from {self._truth}, where chance allows {percent(allowed)}."

    def _agreement(self) -> str:
        where = f"{len(self.sites)} probe{'s' * (len(self.sites) > 1)}"
        loosest = max(map(self.sharpness, self.comparisons))
        agreement = (
            f"at {where} the default sampler agrees with {self._truth} to within {percent(self.sharpness(DEFAULT))}, "
            f"and every sampler to within {percent(loosest)}."
        )
        if self._long_runs == len(self.sites):
            return f"Consistent: {agreement} With no exact answer, a fault that they all share would not show."
        return f"No bias found: {agreement}"

    def _undecided(self) -> str:
        allowances = self._allowances(DEFAULT)
        name = self.sites[allowances.argmax()].probe.name
        return (
            f"Undecided: at `{name}` a bias of {percent(allowances.max())} from {self._truth} would have passed, "
            f"and a verdict needs {percent(WIDEST_ALLOWANCE)} or less. {self._remedy()}"
        )

    def _remedy(self) -> str:
        """An allowance shrinks at least as the square root of the samples."""
        times = _SPARE_SAMPLES * (self.sharpness(DEFAULT) / WIDEST_ALLOWANCE) ** 2
        count = 2 ** math.ceil(math.log2(self.max_samples * times))
        if count <= MAX_LIGHT_SAMPLES:
            return f"`--max-samples {count}` should decide it."
        replicates = self.replicates * count // MAX_LIGHT_SAMPLES
        if replicates <= MAX_REPLICATES:
            return f"`--max-samples {MAX_LIGHT_SAMPLES} --replicates {replicates}` should decide it."
        return "That takes more samples than the options allow; try other probes, a larger light or fewer bounces."
