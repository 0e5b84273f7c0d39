"""What tempered SMC and nested sampling share: their start, their errors and their modes."""

from typing import Any

import numpy as np
from pydantic import Field

from undula.arrays import Array
from undula.errors import UndulaError
from undula.files.memory import require_memory
from undula.inference.coordinates import Coordinates
from undula.inference.modes import find_modes
from undula.inference.population import Mover, Population
from undula.inference.sampler import Sampler
from undula.inference.target import Samples, Target

# This many is about 45 equal families, below which their scatter is itself too uncertain.
_LARGEST_EVIDENCE_ERROR = 0.15
_BYTES_PER_NUMBER = 400


class ParticleSampler(Sampler):
    """A population that goes from the prior to the posterior, and measures the evidence.

    Errors come from the scatter between families (Chan & Lai 2013): particles that descend from
    different prior draws are nearly independent, however badly the moves have mixed them.
    """

    particles: int = Field(8000, ge=200)
    effective_samples: int = Field(5000, ge=1)

    def modes(self, target: Target, samples: Samples, rng: np.random.Generator) -> dict[str, Array]:
        return find_modes(target, samples.points, rng)

    def _start(self, target: Target, rng: np.random.Generator) -> tuple[Mover, Population]:
        needed = self.particles * (len(target.names) + 3) * _BYTES_PER_NUMBER
        require_memory(needed, f"sampling with {self.particles} particles")
        draws = target.prior.sample(rng, self.particles)
        coordinates = Coordinates.around(target, draws)
        x = coordinates.shuffled(coordinates.of(draws), rng)
        population = Population.at(coordinates, x, np.arange(self.particles))
        if np.all(population.log_likelihood == -np.inf):
            raise UndulaError(
                f"the likelihood is zero at all {self.particles} draws from the prior"
            )
        return Mover(coordinates, rng), population

    def _finish(
        self, mover: Mover, kept: Population, weights: Array, log_evidence: float, **notes: Any
    ) -> Samples:
        """The samples, once they pass the checks. `weights` sum to one."""
        error = self._evidence_error(kept, weights)
        effective = effective_samples(mover.coordinates, kept, weights)
        if effective < self.effective_samples:
            raise UndulaError(
                f"{self.method} reached {effective:.0f} of {self.effective_samples} effective "
                "samples: raise sampler.particles"
            )
        points = mover.coordinates.points(kept.x)
        return Samples(
            points=points,
            weights=weights,
            log_likelihood=kept.log_likelihood,
            log_prior=mover.coordinates.target.prior.log_density(points),
            effective_samples=effective,
            log_evidence=float(log_evidence),
            log_evidence_error=error,
            diagnostics={"particles": self.particles, "likelihood_calls": mover.calls, **notes},
        )

    def _evidence_error(self, kept: Population, weights: Array) -> float:
        shares = np.bincount(kept.family, weights, self.particles)
        error = float(np.linalg.norm(shares - 1 / self.particles))
        if error > _LARGEST_EVIDENCE_ERROR:
            raise UndulaError(
                f"{self.method} has not converged: its posterior descends from only about "
                f"{error**-2:.0f} of {self.particles} prior draws; raise sampler.particles"
            )
        return error


def effective_samples(coordinates: Coordinates, kept: Population, weights: Array) -> float:
    """The fewest independent draws that would give any parameter's mean as precisely."""
    x = coordinates.sorted(kept.x)
    deviations = (x - weights @ x).T
    scatter = [np.sum(np.bincount(kept.family, weights * row) ** 2) for row in deviations]
    return float(min(np.min(deviations**2 @ weights / scatter), 1 / np.sum(weights**2)))
