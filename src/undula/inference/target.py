"""What a sampler is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from undula.arrays import Array, Points
from undula.priors.parameters import Prior


@dataclass(frozen=True)
class Target:
    """A posterior. The likelihood is asked only about points that the prior allows."""

    prior: Prior
    log_likelihood: Callable[[Points], Array]


@dataclass(frozen=True)
class Samples:
    """Weighted draws from a posterior. A sampler that has not converged raises instead.

    `diagnostics` holds the sampler's own evidence of convergence, ready for JSON.
    """

    points: dict[str, Array]
    weights: Array
    log_likelihood: Array
    log_prior: Array
    effective_samples: float
    log_evidence: float | None = None
    log_evidence_error: float | None = None
    diagnostics: dict[str, Any] = field(default_factory=dict)
