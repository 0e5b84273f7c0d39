"""A plain Gaussian process and a plain network, for the deep kernel to be measured against."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy.linalg import cho_factor, cho_solve

from undula.arrays import Array, Points, select
from undula.emulator.fitting import Recipe, principal_axes
from undula.emulator.inputs import Encoding
from undula.emulator.process import correlation
from undula.features.base import LateFeature

_EVERY_THIRD_RESCALING = slice(None, None, 3)
_MOST_TUNING_ROWS = 320
_HIDDEN = (64, 64)


@dataclass(frozen=True)
class Baseline:
    """`regression` takes standardised inputs to what `predict` returns, less the `offset`."""

    encoding: Encoding
    offset: Array
    regression: Callable[[Array], tuple[Array, Array]]

    def predict(self, points: Points) -> tuple[Array, Array]:
        mean, deviation = self.regression(_coordinates(self.encoding, points))
        return self.offset + mean, deviation


def plain_process(
    feature: LateFeature | None, points: Points, log_power: Array, used: Array, recipe: Recipe
) -> Baseline:
    """An exact GP: a squared exponential with a length for each input, and white noise."""
    encoding, offset, x, y = _standardised(feature, points, log_power, used)
    start = {"log_length": np.full(x.shape[1], np.log(4.0)), "log_noise": np.log(0.03)}
    some = slice(_MOST_TUNING_ROWS)
    with jax.enable_x64(True):
        tuned = _descend(_minus_evidence, start, x[some], y[some] @ principal_axes(y), 0.15, 60)
        kernel = jax.tree.map(np.asarray, tuned)
    factor = cho_factor(_gram(kernel, x))

    def regression(new: Array) -> tuple[Array, Array]:
        cross = correlation(kernel, x, new)
        gain = cho_solve(factor, cross)
        return gain.T @ y, np.sqrt(1 + np.exp(2 * kernel["log_noise"]) - (gain * cross).sum(0))

    return Baseline(encoding, offset, regression)


def plain_network(
    feature: LateFeature | None, points: Points, log_power: Array, used: Array, recipe: Recipe
) -> Baseline:
    """Two hidden layers, fitted by least squares. Its error bar is the same everywhere."""
    encoding, offset, x, y = _standardised(feature, points, log_power, used)
    rng, widths = np.random.default_rng(recipe.seed), (x.shape[1], *_HIDDEN, y.shape[1])
    start = [
        (rng.normal(0, 0.3 / np.sqrt(inner), (inner, outer)), np.zeros(outer))
        for inner, outer in pairwise(widths)
    ]
    layers = _descend(_squared_error, start, x, y, 0.01, 1500)
    return Baseline(
        encoding, offset, lambda new: (np.asarray(_forward(layers, new)), np.ones(len(new)))
    )


def _coordinates(encoding: Encoding, points: Points) -> Array:
    """A uniform f has a standard deviation of 0.29."""
    cheaper = [points["fidelity"] == level + 1 for level in range(encoding.cheaper)]
    shape = (points["f"] - 0.5) / 0.29 if encoding.feature else encoding.bands(points)
    return np.column_stack([shape, encoding.standard(points), *cheaper])


def _standardised(
    feature: LateFeature | None, points: Points, log_power: Array, used: Array
) -> tuple[Encoding, Array, Array, Array]:
    points = select(points, np.repeat(used, log_power.shape[1]))
    encoding, offset = Encoding.of(feature, points), log_power[used].mean(axis=(0, 1))
    x = _coordinates(encoding, points).reshape(used.sum(), log_power.shape[1], -1)
    x, y = (np.concatenate(each[:, _EVERY_THIRD_RESCALING]) for each in (x, log_power[used]))
    return encoding, offset, x, y - offset


def _gram(kernel: Any, x: Array) -> Array:
    xp = x.__array_namespace__()
    return correlation(kernel, x, x) + xp.exp(2 * kernel["log_noise"]) * xp.eye(len(x))


def _minus_evidence(kernel: Any, x: Array, y: Array) -> jax.Array:
    root = jnp.linalg.cholesky(_gram(kernel, x))
    white = jax.scipy.linalg.solve_triangular(root, y, lower=True)
    return len(x) * jnp.log(jnp.sum(white**2)) / 2 + jnp.log(jnp.diag(root)).sum()


def _forward(layers: Any, x: Any) -> Any:
    for weights, bias in layers[:-1]:
        x = jax.nn.silu(x @ weights + bias)
    return x @ layers[-1][0] + layers[-1][1]


def _squared_error(layers: Any, x: Array, y: Array) -> jax.Array:
    decay = 1e-5 * sum(jnp.sum(weights**2) for weights, _ in layers)
    return jnp.mean((_forward(layers, x) - y) ** 2) + decay


@partial(jax.jit, static_argnums=(0, 4, 5))
def _descend(loss: Any, start: Any, x: Array, y: Array, rate: float, steps: int) -> Any:
    adam = optax.adam(optax.cosine_decay_schedule(rate, steps))

    def step(_: jax.Array, carry: Any) -> Any:
        change, memory = adam.update(jax.grad(loss)(carry[0], x, y), carry[1])
        return optax.apply_updates(carry[0], change), memory

    return jax.lax.fori_loop(0, steps, step, (start, adam.init(start)))[0]
