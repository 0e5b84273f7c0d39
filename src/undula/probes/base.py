"""What every probe offers to an analysis."""

from typing import Any, Protocol

from undula.arrays import Array, Points
from undula.priors.parameters import Parameter, Prior


class Probe(Protocol):
    """A data set's likelihood for one feature. Its points hold the feature's parameters too."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """The parameters that the probe adds to the feature's."""

    def prior(self) -> Prior:
        """The default prior on `parameters`."""

    def check(self, points: Points) -> None:
        """Raise `UndulaError`, with the cause, at a point that the probe cannot predict."""

    def log_likelihood(self, points: Points, *, featureless: bool = False) -> Array:
        """ln L. With `featureless`, of the same points with the feature taken away."""

    def chi2(self, points: Points, *, featureless: bool = False) -> Array:
        """The goodness of fit: −2 ln L without its normalisation."""

    def details(self, point: Points) -> dict[str, Any]:
        """What `evaluate` prints beside χ², for a batch of one point."""
