"""One redshift's deep-kernel Gaussian process: its prior, and its trained, collapsed form.

The prior on ln P is a trend with Gaussian coefficients, plus a stationary process in the
network's latent space, plus a scatter that all rescalings of one simulation share. Every k has
the same prior, up to a covariance between the k that cross-validation measures.
"""

from dataclasses import dataclass

import numpy as np

from undula.arrays import Array, Points
from undula.emulator.inputs import Encoding, Inputs
from undula.emulator.network import Weights, latent


def correlation(kernel: Weights, a: Array, b: Array) -> Array:
    """A squared exponential between rows of latent coordinates, with a length for each."""
    xp = a.__array_namespace__()
    a, b = a * xp.exp(-kernel["log_length"]), b * xp.exp(-kernel["log_length"])
    half_a, half_b = (a * a).sum(axis=-1) / 2, (b * b).sum(axis=-1) / 2
    return xp.exp(a @ b.mT - half_a[..., :, None] - half_b[..., None, :])


def deviation(log_sizes: Array, strength: Array) -> Array:
    """A standard deviation whose parts grow as the feature's strength to the power 0, 1, 2, …"""
    xp = log_sizes.__array_namespace__()
    return xp.sqrt(xp.polyval(xp.exp(2 * log_sizes[::-1]), strength**2))


def basis(kernel: Weights, inputs: Inputs, position: Array) -> Array:
    """The trend's terms, then the covariance with each inducing point."""
    amplitude = deviation(kernel["log_amplitude"], inputs.strength)
    inducing = amplitude[:, None] * correlation(kernel, position, kernel["inducing"])
    return position.__array_namespace__().concat([inputs.trend, inducing], axis=1)


@dataclass(frozen=True)
class Process:
    """A trained process. Predicting takes a few small matrix products, and no JAX.

    Attributes
    ----------
    offset, coefficients
        The mean of ln P is offset + basis · coefficients.
    variance_form
        The variance is the prior's, plus this quadratic form in the basis.
    training_positions
        Every third training spectrum in the latent space, for plots.
    """

    encoding: Encoding
    network: Weights
    kernel: Weights
    offset: Array
    coefficients: Array
    variance_form: Array
    training_positions: Array

    def predict(self, points: Points) -> tuple[Array, Array]:
        """ln P, of shape (points, k), and each point's standard deviation before calibration."""
        inputs = self.encoding(points)
        terms = basis(self.kernel, inputs, latent(self.network, inputs))
        variance = (
            deviation(self.kernel["log_amplitude"], inputs.strength) ** 2
            + deviation(self.kernel["log_scatter"], inputs.strength) ** 2
            + np.einsum("nb,nb->n", terms @ self.variance_form, terms)
        )
        return self.offset + terms @ self.coefficients, variance**0.5

    def covariance(self, a: Points, b: Points) -> Array:
        """Of the uncertainty that more simulations would remove, between each a and each b."""
        parts = []
        for inputs in map(self.encoding, (a, b)):
            position = latent(self.network, inputs)
            amplitude = deviation(self.kernel["log_amplitude"], inputs.strength)
            parts.append((position, amplitude, basis(self.kernel, inputs, position)))
        positions, amplitudes, (terms_a, terms_b) = zip(*parts, strict=True)
        prior = np.outer(*amplitudes) * correlation(self.kernel, *positions)
        return prior + terms_a @ self.variance_form @ terms_b.T

    def latent(self, points: Points) -> Array:
        return latent(self.network, self.encoding(points))
