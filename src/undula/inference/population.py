"""Particles that carry their ancestry, and the Markov moves that both particle samplers share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from undula.arrays import Array
from undula.inference import proposals
from undula.inference.coordinates import Coordinates

LogWeight = Callable[[Array], Array]
"""From ln L to the logarithm of the factor by which the moves' density exceeds the prior."""


@dataclass(frozen=True)
class Population:
    """`log_prior` is a density in `x`. `family` numbers the prior draw that each descends from."""

    x: Array
    log_prior: Array
    log_likelihood: Array
    family: Array

    @classmethod
    def at(cls, coordinates: Coordinates, x: Array, family: Array) -> Self:
        log_prior, log_likelihood = coordinates.target.log_densities(coordinates.points(x))
        return cls(x, log_prior + coordinates.log_jacobian(x), log_likelihood, family)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __len__(self) -> int:
        return len(self.x)


class Mover:
    """Moves populations while leaving their density unchanged, and counts the cost."""

    def __init__(self, coordinates: Coordinates, rng: np.random.Generator) -> None:
        self.coordinates, self.rng = coordinates, rng
        self.calls = 0

    def mix(
        self, start: Population, reference: Population, weight: LogWeight, memory: float, most: int
    ) -> Population:
        """Sweep until no coordinate's correlation with its start exceeds `memory`, or `most` times.

        Each half of the families learns its proposals from the other half of `reference`. A
        proposal that had seen the point that it moves, or a copy of it, would bias the result.
        """
        moved = start[np.arange(len(start))]
        border = np.median(reference.family)
        halves = [
            (
                np.flatnonzero((start.family <= border) == side),
                self._learn(reference.x[(reference.family <= border) != side], reference.x),
            )
            for side in (True, False)
        ]
        for _ in range(most):
            for rows, sweep in halves:
                for proposal in sweep if len(rows) else ():
                    self._step(moved, rows, proposal, weight)
            if self._memory(start, moved) < memory:
                break
        return moved

    def _learn(self, other_half: Array, whole: Array) -> list[proposals.Proposal]:
        # With one family left there is no other half, and the samplers will refuse the result.
        return proposals.learn(self.coordinates, other_half if len(other_half) > 1 else whole)

    def _step(
        self, moved: Population, rows: Array, proposal: proposals.Proposal, weight: LogWeight
    ) -> None:
        x, log_ratio = proposal(moved.x[rows], self.rng)
        new = Population.at(self.coordinates, x, rows)
        possible = new.log_likelihood > -np.inf
        self.calls += int(possible.sum())
        log_ratio = log_ratio + new.log_prior - moved.log_prior[rows]
        log_ratio += weight(new.log_likelihood) - weight(moved.log_likelihood[rows])
        accepted = new[possible & (log_ratio > -self.rng.standard_exponential(len(rows)))]
        moved.x[accepted.family] = accepted.x
        moved.log_prior[accepted.family] = accepted.log_prior
        moved.log_likelihood[accepted.family] = accepted.log_likelihood

    def _memory(self, start: Population, moved: Population) -> float:
        before, after = (
            np.column_stack([self.coordinates.sorted(each.x), each.log_likelihood])
            for each in (start, moved)
        )
        before, after = before - before.mean(axis=0), after - after.mean(axis=0)
        norms = np.sqrt(np.vecdot(before.T, before.T) * np.vecdot(after.T, after.T))
        return float(np.max(np.vecdot(before.T, after.T) / np.maximum(norms, 1e-300)))


def resample(weights: Array, size: int, rng: np.random.Generator) -> Array:
    """Systematic: rows in ascending order, each as often as its weight asks, to within one."""
    edges = np.cumsum(weights)
    return np.searchsorted(edges, (rng.random() + np.arange(size)) / size * edges[-1])
