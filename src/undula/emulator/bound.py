"""The evidence lower bound of a variational GP, with its best inducing values put in.

For Gaussian noise that optimum is known (Titsias 2009), which leaves only the network, the kernel
and the inducing points to be learned.
"""

from typing import Any, NamedTuple, TypeAlias

import jax.numpy as jnp
from jax.scipy.linalg import block_diag, solve_triangular

from undula.emulator.inputs import Inputs
from undula.emulator.network import Weights, latent
from undula.emulator.process import basis, correlation, deviation

Array: TypeAlias = Any  # NumPy's on the way in, and JAX's once traced

_JITTER = 1e-6


class Observations(NamedTuple):
    """A suite at one redshift. S simulations have R rescalings each, and enter by M moments.

    The rescalings of a simulation are not independent measurements. They enter as their mean,
    slope and curvature in ln τ, each with its own scatter between simulations.

    Attributes
    ----------
    inputs
        S × R rows.
    moments
        Shape (S, M, R): the weights that take those moments. Zero for a held-out simulation.
    trend_group
        For each term of the trend, the index of its prior variance.
    """

    inputs: Inputs
    moments: Array
    trend_group: Array


class Factors(NamedTuple):
    """The process as a linear model with unit noise and unit prior: y = design · w + noise."""

    observe: Array  # (S, M, R): from values at the rescalings to rows of y
    to_white: Array  # from `basis` to the columns of the design
    design: Array
    precision_root: Array
    log_det_noise: Array
    unexplained: Array  # the variance that the inducing points miss, over the noise's


def factorize(network: Weights, kernel: Weights, seen: Observations) -> Factors:
    simulations, _, rescalings = seen.moments.shape
    position = latent(network, seen.inputs)
    strength = seen.inputs.strength[::rescalings]
    noise = deviation(kernel["log_scatter"], strength)[:, None] * jnp.exp(
        jnp.append(0.0, kernel["log_moment_scatter"])
    )
    observe = seen.moments / noise[..., None]

    to_white = _whitening(kernel, seen.trend_group)
    design = _rows(observe, basis(kernel, seen.inputs, position)) @ to_white
    precision = jnp.eye(design.shape[1]) + design.T @ design

    own = position.reshape(simulations, rescalings, -1)
    scaled = observe * deviation(kernel["log_amplitude"], strength)[:, None, None]
    prior_variance = jnp.sum((scaled @ correlation(kernel, own, own)) * scaled)
    return Factors(
        observe=observe,
        to_white=to_white,
        design=design,
        precision_root=jnp.linalg.cholesky(precision),
        log_det_noise=2 * jnp.sum(jnp.log(noise) * jnp.any(seen.moments != 0, axis=2)),
        unexplained=prior_variance - jnp.sum(design[:, len(seen.trend_group) :] ** 2),
    )


def lower_bound(factors: Factors, targets: Array) -> Array:
    """Equation 13, up to a constant, at the best overall scale.

    The columns of `targets` share that scale, so the one with the largest errors counts most.
    """
    y = _rows(factors.observe, targets)
    rows, columns = jnp.any(factors.observe != 0, axis=2).sum(), y.shape[1]
    fitted = solve_triangular(factors.precision_root, factors.design.T @ y, lower=True)
    misfit = jnp.log((jnp.sum(y**2) - jnp.sum(fitted**2)) / (rows * columns))
    log_det = factors.log_det_noise + 2 * jnp.log(jnp.diag(factors.precision_root)).sum()
    return -columns * (rows * misfit + log_det + factors.unexplained) / 2


def collapse(factors: Factors, targets: Array, trend_terms: int) -> tuple[Array, Array]:
    """The coefficients and the variance form of a `Process`."""
    root = factors.precision_root
    posterior = solve_triangular(root, factors.to_white.T, lower=True)
    fitted = solve_triangular(root, factors.design.T @ _rows(factors.observe, targets), lower=True)
    inducing = factors.to_white[:, trend_terms:]
    return posterior.T @ fitted, posterior.T @ posterior - inducing @ inducing.T


def _whitening(kernel: Weights, trend_group: Array) -> Array:
    identity = jnp.eye(len(kernel["inducing"]))
    gram = correlation(kernel, kernel["inducing"], kernel["inducing"]) + _JITTER * identity
    inverse_root = solve_triangular(jnp.linalg.cholesky(gram), identity, lower=True)
    return block_diag(jnp.diag(jnp.exp(kernel["log_trend"][trend_group])), inverse_root.T)


def _rows(observe: Array, values: Array) -> Array:
    simulations, moments, rescalings = observe.shape
    return (observe @ values.reshape(simulations, rescalings, -1)).reshape(
        simulations * moments, -1
    )
