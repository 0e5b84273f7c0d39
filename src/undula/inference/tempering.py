"""Tempered sequential Monte Carlo (Del Moral, Doucet & Jasra 2006)."""

from functools import partial
from typing import Literal

import numpy as np
from scipy.special import logsumexp, softmax

from undula import progress
from undula.arrays import Array
from undula.errors import UndulaError
from undula.inference.particles import ParticleSampler, effective_samples
from undula.inference.population import Mover, Population, resample
from undula.inference.reweighting import next_power
from undula.inference.target import Samples, Target

_KEPT_SHARE = 0.6
_MEMORY, _MOST_SWEEPS = 0.6, 10
_MOST_STAGES = 500
# Planck's three-node posterior, the slowest to mix, needs about a quarter of these.
_MOST_SNAPSHOTS = 64


class TemperedSmc(ParticleSampler):
    """Raises the likelihood's power from 0 to 1, then moves on until it has enough samples."""

    method: Literal["smc"] = "smc"

    def sample(self, target: Target, rng: np.random.Generator) -> Samples:
        with progress.task("Sampling by tempered SMC") as report:
            mover, population = self._start(target, rng)
            powers, log_evidence = [0.0], 0.0
            while powers[-1] < 1:
                if len(powers) > _MOST_STAGES:
                    raise UndulaError(f"smc did not reach the posterior in {_MOST_STAGES} stages")
                powers.append(next_power(population.log_likelihood, powers[-1], _KEPT_SHARE))
                log_weights = (powers[-1] - powers[-2]) * population.log_likelihood
                log_evidence += logsumexp(log_weights) - np.log(len(population))
                population = population[resample(softmax(log_weights), len(population), rng)]
                population = _mixed(mover, population, powers[-1])
                report(0.7 * powers[-1] ** 0.25)
            kept = self._collect(mover, population)
        return self._finish(mover, kept, _equal(kept), log_evidence, stages=len(powers) - 1)

    def _collect(self, mover: Mover, population: Population) -> Population:
        """Snapshots at the posterior. The first is dropped, as it is full of near copies."""
        self._evidence_error(population, _equal(population))
        snapshots: list[Population] = []
        for _ in range(_MOST_SNAPSHOTS):
            population = _mixed(mover, population, 1.0)
            snapshots.append(population)
            kept = Population.joined(snapshots)
            if effective_samples(mover.coordinates, kept, _equal(kept)) >= self.effective_samples:
                break
        return kept


def _mixed(mover: Mover, population: Population, power: float) -> Population:
    return mover.mix(population, population, partial(np.multiply, power), _MEMORY, _MOST_SWEEPS)


def _equal(population: Population) -> Array:
    return np.full(len(population), 1 / len(population))
