"""What every sampler offers, and samplers by the names that a configuration gives them."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from undula import registry
from undula.arrays import Array
from undula.inference.maxima import highest
from undula.inference.target import Samples, Target
from undula.options import Options

SAMPLERS = {
    "emcee": "undula.inference.ensemble:Ensemble",
    "smc": "undula.inference.tempering:TemperedSmc",
    "nested": "undula.inference.nested:Nested",
}


class Sampler(Options):
    """A way to draw from a posterior. Its fields are its options in a configuration."""

    method: str

    @abstractmethod
    def sample(self, target: Target, rng: np.random.Generator) -> Samples:
        """Converged draws, or an `UndulaError` that says why there are none."""

    def modes(self, target: Target, samples: Samples, rng: np.random.Generator) -> dict[str, Array]:
        """The separate maxima of the likelihood, best first. By default, only the best."""
        return highest(target, samples.points, rng)

    def reference_evidence(self, target: Target, rng: np.random.Generator) -> tuple[float, float]:
        """ln Z and its error, of a Bayes factor's denominator. For samplers that give evidence."""
        samples = self.sample(target, rng)
        assert samples.log_evidence is not None and samples.log_evidence_error is not None
        return samples.log_evidence, samples.log_evidence_error


def parse_sampler(options: Mapping[str, Any]) -> Sampler:
    """The sampler that the key `method` names, with the other keys as its options."""
    kind = registry.load("sampler.method", options.get("method"), SAMPLERS)
    return kind.parse(options, "sampler")
