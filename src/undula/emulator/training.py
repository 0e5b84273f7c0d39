"""From a training set to an emulator whose errors cross-validation has calibrated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from undula import progress
from undula.arrays import Array, Points, select
from undula.emulator import timing
from undula.emulator.domain import THERMAL, Domain
from undula.emulator.fitting import Recipe, fit_process
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.inputs import COSMOLOGY, TIMING, input_names
from undula.emulator.process import Process
from undula.emulator.shapes import ShapeDomain, is_mild, to_bands
from undula.emulator.training_set import MAIN_REDSHIFTS, TrainingSet
from undula.errors import UndulaError
from undula.features.base import LateFeature

_FEWEST_SIMULATIONS, _FEWEST_OF_A_FIDELITY, _FEWEST_FAMILIES = 20, 8, 4
_OUTLIER = 2


class Predictor(Protocol):
    def predict(self, points: Points) -> tuple[Array, Array]:
        """ln P, of shape (points, k), and each point's standard deviation, up to a factor."""


Fit = Callable[[LateFeature | None, Points, Array, Array, Recipe], Predictor]


@dataclass(frozen=True)
class HeldOut:
    """Each simulation as predicted by an emulator that saw none of its rescalings.

    Attributes
    ----------
    fold
        Shape (S,).
    log_power
        Shape (S, z, rescalings, k).
    deviation
        Shape (S, z, rescalings): the processes' own standard deviations, before calibration.
    """

    fold: Array
    log_power: Array
    deviation: Array


def trained_on(suite: TrainingSet, recipe: Recipe) -> TrainingSet:
    """An emulator of one model's parameters sees only that model, at the data's redshifts."""
    if recipe.any_shape or not suite.feature:
        return replace(suite, feature=None)
    return suite.only(suite.family == 0).at(MAIN_REDSHIFTS)


def train(suite: TrainingSet, recipe: Recipe) -> FluxEmulator:
    suite = trained_on(suite, recipe)
    held_out = cross_validate(suite, recipe)
    everything = np.ones(len(held_out.fold), dtype=bool)
    processes = tuple(fit_processes(suite, everything, recipe))
    return FluxEmulator(
        redshifts=np.asarray(suite.redshifts),
        k_skm=suite.k_skm,
        processes=processes,
        domains=tuple(_domain(suite, i) for i in range(len(suite.redshifts))),
        shapes=None if suite.feature else ShapeDomain(to_bands(suite.linear_ratio)),
        error_covariance=error_covariance(suite, held_out, everything),
        residual_covariance=suite.residual_covariance + timing_covariance(suite, processes),
        provenance={
            "feature": suite.feature and suite.feature.model_dump(mode="json"),
            "training_set": suite.checksum,
            "simulations": len(everything),
            "recipe": recipe.model_dump(),
        },
    )


def fit_processes(suite: TrainingSet, used: Array, recipe: Recipe) -> list[Process]:
    """One for each redshift. Those of any shape are many, so they share the middle one's kernel."""
    levels = range(len(suite.redshifts))
    if suite.feature:
        return [fit_process(*_task(suite, i), used, recipe) for i in levels]
    like = fit_process(*_task(suite, middle := len(levels) // 2), used, recipe)
    return [
        like if i == middle else fit_process(*_task(suite, i), used, recipe, like) for i in levels
    ]


def cross_validate(suite: TrainingSet, recipe: Recipe, fit: Fit | None = None) -> HeldOut:
    """Train anew, network and all, without each fold of whole simulations.

    Where the suite has several families of spectra, each is a fold: a user's model is a new
    family too. `fit` takes the place of undula's own way to train.
    """
    fold = suite.family if by_family(suite) else deal(suite.fidelity, recipe)
    log_power, deviation = np.empty(suite.p1d_kms.shape), np.empty(suite.tau_eff.shape)
    levels, numbers = range(len(suite.redshifts)), np.unique(fold)
    with progress.task("Cross-validating") as report:
        for done, number in enumerate(numbers):
            report(done / len(numbers))
            out = fold == number
            rows = np.repeat(out, suite.tau_eff.shape[2])
            predictors: Sequence[Predictor] = (
                [fit(*_task(suite, i), ~out, recipe) for i in levels]
                if fit
                else fit_processes(suite, ~out, recipe)
            )
            for i, predictor in enumerate(predictors):
                mean, spread = predictor.predict(select(spectra_inputs(suite, i), rows))
                log_power[out, i] = mean.reshape(log_power[out, i].shape)
                deviation[out, i] = spread.reshape(deviation[out, i].shape)
    return HeldOut(fold, log_power, deviation)


def timing_covariance(suite: TrainingSet, processes: Sequence[Process]) -> Array:
    """A fit has no parameter for the timing, so its effect on ln P joins the errors."""
    middle = suite.tau_eff.shape[2] // 2
    effects = []
    for i, process in enumerate(processes):
        points = select(spectra_inputs(suite, i), slice(middle, None, suite.tau_eff.shape[2]))
        usual = points | {TIMING: 0 * points[TIMING]}
        effects.append(process.predict(points)[0] - process.predict(usual)[0])
    samples = np.stack(effects, axis=1)
    mild = is_mild(to_bands(suite.linear_ratio))
    samples = samples[mild] if mild.any() else samples
    return np.tensordot(samples, samples, axes=(0, 0)) / len(samples)


def by_family(suite: TrainingSet) -> bool:
    return len(np.unique(suite.family)) >= _FEWEST_FAMILIES


def error_covariance(suite: TrainingSet, held_out: HeldOut, chosen: Array) -> Array:
    """The covariance of the chosen simulations' errors, in units of the processes' own.

    The errors have heavy tails. Their plain second moments would follow a few outliers, so the
    size is set between that of a Gaussian with their 68% range and that of one with their 95%.
    """
    scaled = (held_out.log_power - np.log(suite.p1d_kms)) / held_out.deviation[..., None]
    scaled, best = scaled[chosen], suite.fidelity[chosen] == 0
    typical = np.median(np.abs(scaled), axis=(0, 2), keepdims=True)
    sizes = np.sqrt(np.mean((scaled / typical) ** 2, axis=(1, 2, 3), keepdims=True))
    clipped = scaled * np.minimum(_OUTLIER * np.median(sizes) / sizes, 1)
    # Cheap simulations lend the shape of the errors, and only the best their size.
    pulls = np.abs(scaled[best]) / np.sqrt(np.mean(clipped**2, axis=(0, 2), keepdims=True))
    ranges = np.quantile(pulls, [0.6827, 0.95], axis=(0, 2, 3))
    clipped *= np.sqrt(ranges.prod(axis=0) / 1.96)[:, None, None]
    samples = np.concatenate(clipped.swapaxes(1, 2))
    return np.tensordot(samples, samples, axes=(0, 0)) / len(samples)


def spectra_inputs(suite: TrainingSet, i: int) -> dict[str, Array]:
    """The emulator's inputs at redshift `i`, with a row for each rescaling of each simulation."""
    known = suite.design | {"bands": to_bands(suite.linear_ratio)}
    shared = {name: known[name] for name in input_names(suite.feature)}
    shared |= dict(zip(THERMAL, suite.thermal_states[:, i].T, strict=True))
    shared |= {"fidelity": suite.fidelity, TIMING: timing.of(suite, i)}
    rows = {name: np.repeat(x, suite.tau_eff.shape[2], axis=0) for name, x in shared.items()}
    return rows | {"tau_eff": suite.tau_eff[:, i].ravel()}


def deal(fidelity: Array, recipe: Recipe) -> Array:
    """Each simulation's fold. Every fidelity is spread evenly over them."""
    simulations = len(fidelity)
    for level in range(int(fidelity.max(initial=0)) + 1):
        if (count := np.count_nonzero(fidelity == level)) < _FEWEST_OF_A_FIDELITY:
            raise UndulaError(
                f"fidelity {level} has {count} simulations, and needs {_FEWEST_OF_A_FIDELITY}"
            )
    if recipe.folds > simulations:
        raise UndulaError(f"{simulations} simulations cannot fill {recipe.folds} folds")
    if simulations * (1 - 1 / recipe.folds) < _FEWEST_SIMULATIONS:
        raise UndulaError(
            f"{simulations} simulations in {recipe.folds} folds leave fewer than "
            f"{_FEWEST_SIMULATIONS} to train on"
        )
    order = np.lexsort([np.random.default_rng(recipe.seed).random(simulations), fidelity])
    return np.argsort(order) % recipe.folds


def _task(suite: TrainingSet, i: int) -> tuple[LateFeature | None, Points, Array]:
    return suite.feature, spectra_inputs(suite, i), np.log(suite.p1d_kms[:, i])


def _domain(suite: TrainingSet, i: int) -> Domain:
    states = suite.thermal_states[:, i]
    names = input_names(suite.feature) if suite.feature else COSMOLOGY
    box = {name: np.array(suite.bounds[name], dtype=float) for name in names}
    box |= dict(zip(THERMAL, np.column_stack([states.min(0), states.max(0)]), strict=True))
    tau = suite.tau_eff[:, i]
    box["tau_eff"] = np.array([tau.min(axis=1).max(), tau.max(axis=1).min()])
    return Domain(box, states)
