"""Training one redshift's process: network and GP together, and then the GP alone."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from pydantic import Field

from undula.arrays import Array, Points, select
from undula.emulator import bound
from undula.emulator.inputs import Encoding, Inputs
from undula.emulator.network import Weights, initial_projection, initial_weights, latent
from undula.emulator.process import Process
from undula.errors import UndulaError
from undula.features.base import LateFeature
from undula.options import Options

_MOMENTS, _FEW = 3, 4
_COMPONENTS = 3
# A suite that grows is padded to a multiple of this, so that it is seldom compiled again.
_PADDED_TO = 16
_KERNEL_PRIOR_WIDTH = 1.5
_NETWORK_RATE, _KERNEL_RATE = 0.005, 0.06


class Recipe(Options):
    """How a process is trained.

    Attributes
    ----------
    weight_freedom
        The width of a Gaussian prior on each weight, around its initial value. A small suite
        needs a small one: a free network fits any suite, and predicts no other point.
    trend
        Without it the mean function is constant, as in the paper.
    any_shape
        Take the linear ratio itself, from every simulation, in place of one model's parameters.
    folds
        For the cross-validation that calibrates the errors. As many as simulations leaves one out.
    """

    inducing_points: int = Field(default=128, ge=2, le=2048)
    joint_epochs: int = Field(default=150, ge=1)
    tuning_epochs: int = Field(default=50, ge=1)
    weight_freedom: float = Field(default=0.02, gt=0)
    trend: bool = True
    any_shape: bool = False
    folds: int = Field(default=5, ge=2)
    seed: int = Field(default=0, ge=0)


def fit_process(
    feature: LateFeature | None,
    points: Points,
    log_power: Array,
    used: Array,
    recipe: Recipe,
    like: Process | None = None,
) -> Process:
    """Train on the simulations that the mask `used` picks. The others leave no trace.

    `points` has a row for each rescaling of each simulation, and `log_power` is (S, R, k).
    A process that is `like` another takes its network and kernel, and learns only the values.
    """
    every_row = np.arange(log_power[..., 0].size).reshape(log_power.shape[:2])
    training = select(points, every_row[used].ravel())
    encoding = Encoding.of(feature, training)
    trend_sizes, trend_group = encoding.trend_prior(training)
    offset = log_power[used].mean(axis=(0, 1))

    size = used.sum() + -used.sum() % _PADDED_TO
    real = np.arange(size) < used.sum()

    def observed(rescalings: Array | slice) -> tuple[bound.Observations, Array]:
        rows = every_row[np.resize(np.flatnonzero(used), size)][:, rescalings].ravel()
        chosen = select(points, rows)
        seen = bound.Observations(encoding(chosen), moments(chosen, real), trend_group)
        return seen, log_power.reshape(every_row.size, -1)[rows] - offset

    with jax.enable_x64(True):
        if like:
            fitted = {"network": like.network, "kernel": like.kernel}
        else:
            # Three moments in ln τ need only a few rescalings, and this is the slow part.
            # The middles of equal parts have the spread of the whole.
            few = np.unique(
                (np.linspace(0, 1, 2 * _FEW + 1)[1::2] * log_power.shape[1]).astype(int)
            )
            seen, targets = observed(few)
            start = _start(encoding, encoding(training), trend_sizes, recipe)
            components = targets @ principal_axes(targets[np.repeat(real, len(few))])
            fitted = _optimize(start, seen, components, recipe.model_dump())
        collapsed = _collapse(fitted, *observed(slice(None)))
        fitted, (coefficients, variance_form) = jax.tree.map(np.asarray, (fitted, collapsed))
    if not (np.isfinite(coefficients).all() and np.isfinite(variance_form).all()):
        raise UndulaError("training diverged: the suite may be too small, or hold a broken run")
    positions = latent(fitted["network"], encoding(training))[::3]
    return Process(
        encoding,
        fitted["network"],
        fitted["kernel"],
        offset,
        coefficients,
        variance_form,
        positions.astype(np.float32),
    )


def _start(encoding: Encoding, inputs: Inputs, trend_sizes: Array, recipe: Recipe) -> Any:
    rng = np.random.default_rng(recipe.seed)
    if encoding.feature:
        network = initial_weights(rng, len(encoding.feature.parameters), inputs.setting.shape[1])
    else:
        network = initial_projection(inputs.shape.shape[1])
    kernel = initial_kernel(latent(network, inputs), trend_sizes, recipe, rng)
    return {"network": network, "kernel": kernel}


def moments(points: Points, used: Array) -> Array:
    """The `moments` of `bound.Observations`."""
    log_tau = np.log(points["tau_eff"]).reshape(len(used), -1)
    polynomials = np.linalg.qr(log_tau[..., None] ** np.arange(_MOMENTS))[0]
    return used[:, None, None] * polynomials.mT / np.sqrt(log_tau.shape[1])


def principal_axes(targets: Array) -> Array:
    """The few shapes that hold nearly all the variation, counting each octave of k alike."""
    weights = np.arange(1, targets.shape[1] + 1) ** -0.5
    return (
        weights[:, None] * np.linalg.svd(targets * weights, full_matrices=False)[2][:_COMPONENTS].T
    )


def initial_kernel(
    positions: Array, trend_sizes: Array, recipe: Recipe, rng: np.random.Generator
) -> Weights:
    if len(positions) < recipe.inducing_points:
        raise UndulaError(
            f"{len(positions)} training spectra are too few for {recipe.inducing_points} "
            "inducing points"
        )
    # Evenly through the rows, so that every simulation has its share.
    chosen = np.linspace(0, len(positions) - 1, recipe.inducing_points).round().astype(int)
    trend = trend_sizes if recipe.trend else np.full(len(trend_sizes), 1e-9)
    return {
        "inducing": positions[chosen] + rng.normal(0, 0.01, positions[chosen].shape),
        "log_length": np.full(positions.shape[1], np.log(4.0)),
        "log_amplitude": np.log([0.03, 0.1, 0.05]),
        "log_scatter": np.log([0.01, 0.02, 0.02, 0.02]),
        "log_moment_scatter": np.log(0.15) * np.arange(1, _MOMENTS),
        "log_trend": np.log(trend),
    }


def _loss(
    state: Any, start: Any, seen: bound.Observations, targets: Array, weight_freedom: float
) -> jax.Array:
    """Minus the bound, and minus Gaussian priors on all that is learned but the inducing points."""
    moved = jax.tree.map(lambda now, then: jnp.sum((now - then) ** 2), state, start)
    penalty = sum(moved["network"].values()) / weight_freedom**2
    del moved["kernel"]["inducing"]
    penalty += sum(moved["kernel"].values()) / _KERNEL_PRIOR_WIDTH**2
    return penalty / 2 - bound.lower_bound(bound.factorize(**state, seen=seen), targets)


@jax.jit
def _optimize(start: Any, seen: bound.Observations, targets: Array, recipe: dict[str, Any]) -> Any:
    """Adam on the whole suite at once, with rates that fall during the joint epochs."""
    adam = optax.scale_by_adam(b2=0.99)

    def step(epoch: jax.Array, carry: Any) -> Any:
        state, memory = carry
        gradient = jax.grad(_loss)(state, start, seen, targets, recipe["weight_freedom"])
        direction, memory = adam.update(gradient, memory)
        left = jnp.maximum(1 - epoch / recipe["joint_epochs"], 0)
        rates = {
            "network": dict.fromkeys(start["network"], _NETWORK_RATE * left),
            "kernel": dict.fromkeys(start["kernel"], _KERNEL_RATE * jnp.maximum(left, 0.2)),
        }
        return jax.tree.map(lambda x, d, rate: x - rate * d, state, direction, rates), memory

    epochs = recipe["joint_epochs"] + recipe["tuning_epochs"]
    return jax.lax.fori_loop(0, epochs, step, (start, adam.init(start)))[0]


@jax.jit
def _collapse(state: Any, seen: bound.Observations, targets: Array) -> tuple[jax.Array, jax.Array]:
    return bound.collapse(bound.factorize(**state, seen=seen), targets, len(seen.trend_group))
