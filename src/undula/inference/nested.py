"""Nested sampling (Skilling 2006), replacing many live points at once."""

import io
from dataclasses import replace
from typing import Literal

import numpy as np
from scipy.special import logsumexp, softmax

from undula import progress
from undula.arrays import Array, to_matrix
from undula.errors import UndulaError
from undula.inference.particles import ParticleSampler
from undula.inference.population import Mover, Population, resample
from undula.inference.target import Samples, Target

_MEMORY, _MOST_SWEEPS = 0.3, 15
_EVIDENCE_LEFT = 0.01
_MOST_ROUNDS = 2000
_NEGLIGIBLE_WEIGHT = 1e-9
_POLYCHORD_LOG_ZERO = -1e30


class Nested(ParticleSampler):
    """`particles` live points. Each round replaces the worse half by moving copies of the rest.

    The dead points are written as PolyChord writes them, for anesthetic.
    """

    method: Literal["nested"] = "nested"

    def sample(self, target: Target, rng: np.random.Generator) -> Samples:
        with progress.task("Nested sampling"):
            mover, live = self._start(target, rng)
            dead, births, live_counts = _run(mover, live)
        log_weights = _log_weights(dead.log_likelihood, live_counts)
        weights = softmax(log_weights)
        kept = weights > _NEGLIGIBLE_WEIGHT * weights.max()
        samples = self._finish(
            mover, dead[kept], softmax(log_weights[kept]), logsumexp(log_weights), dead=len(dead)
        )
        values = to_matrix(mover.coordinates.points(dead.x), target.names)
        return replace(samples, files=_polychord_files(target.names, values, dead, births))


def _run(mover: Mover, live: Population) -> tuple[Population, Array, Array]:
    """Every point by rising ln L, with the contour it was born on and the live points it left."""
    size, births = len(live), np.full(len(live), -np.inf)
    dead: list[tuple[Population, Array, Array]] = []
    log_evidence, log_volume = -np.inf, 0.0
    for _ in range(_MOST_ROUNDS):
        order = np.argsort(live.log_likelihood, kind="stable")
        live, births = live[order], births[order]
        contour = live.log_likelihood[size // 2 - 1]
        dying = int(np.searchsorted(live.log_likelihood, contour, side="right"))
        left = log_volume + logsumexp(live.log_likelihood) - np.log(size)
        if left < log_evidence + np.log(_EVIDENCE_LEFT):
            dying = size
        counts = size - np.arange(dying)
        dead.append((live[:dying], births[:dying], counts))
        if dying == size:
            points, born, live_counts = zip(*dead, strict=True)
            return Population.joined(points), np.concatenate(born), np.concatenate(live_counts)
        gained = logsumexp(_log_weights(live.log_likelihood[:dying], counts)) + log_volume
        log_evidence = np.logaddexp(log_evidence, gained)
        log_volume -= np.sum(np.log1p(1 / counts))
        live = Population.joined([_offspring(mover, live[dying:], dying, contour), live[dying:]])
        births = np.concatenate([np.full(dying, contour), births[dying:]])
    raise UndulaError(f"nested sampling did not reach the posterior in {_MOST_ROUNDS} rounds")


def _offspring(mover: Mover, parents: Population, count: int, contour: float) -> Population:
    def weight(log_likelihood: Array) -> Array:
        return np.where(log_likelihood > contour, 0.0, -np.inf)

    copies = parents[resample(np.ones(len(parents)), count, mover.rng)]
    return mover.mix(copies, parents, weight, _MEMORY, _MOST_SWEEPS)


def _log_weights(log_likelihood: Array, live_counts: Array) -> Array:
    """Each death shrinks the prior volume by n/(n + 1), on average."""
    log_volumes = -np.cumsum(np.log1p(1 / live_counts))
    return log_likelihood + log_volumes - np.log(live_counts)


def _polychord_files(
    names: list[str], values: Array, dead: Population, births: Array
) -> dict[str, str]:
    contours = np.maximum([dead.log_likelihood, births], _POLYCHORD_LOG_ZERO)
    table = io.StringIO()
    np.savetxt(table, np.hstack([values, contours.T]), fmt=["%.9g"] * len(names) + ["%.17g"] * 2)
    labels = "".join(name + " " + name.replace("_", r"\_") + "\n" for name in names)
    return {"nested_dead-birth.txt": table.getvalue(), "nested.paramnames": labels}
