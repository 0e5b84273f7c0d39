"""From a training set to an emulator whose errors cross-validation has calibrated."""

from dataclasses import dataclass

import numpy as np

from undula import progress
from undula.arrays import Array, select
from undula.emulator.domain import THERMAL, Domain
from undula.emulator.fitting import Recipe, fit_process
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.inputs import COSMOLOGY, DAO
from undula.emulator.process import Process
from undula.emulator.training_set import TrainingSet
from undula.errors import UndulaError

_FEWEST_SIMULATIONS = 20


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


def train(suite: TrainingSet, recipe: Recipe) -> FluxEmulator:
    held_out = cross_validate(suite, recipe)
    everything = np.ones(len(held_out.fold), dtype=bool)
    levels = range(len(suite.redshifts))
    return FluxEmulator(
        redshifts=np.asarray(suite.redshifts),
        k_skm=suite.k_skm,
        processes=tuple(_fit(suite, i, everything, recipe) for i in levels),
        domains=tuple(_domain(suite, i) for i in levels),
        error_covariance=error_covariance(suite, held_out, everything),
        residual_covariance=suite.residual_covariance,
        provenance={
            "training_set": suite.checksum,
            "simulations": len(everything),
            "recipe": recipe.model_dump(),
        },
    )


def cross_validate(suite: TrainingSet, recipe: Recipe) -> HeldOut:
    """Train anew, network and all, without each fold of whole simulations."""
    fold = _deal(len(suite.p1d_kms), recipe)
    log_power, deviation = np.empty(suite.p1d_kms.shape), np.empty(suite.tau_eff.shape)
    jobs = list(np.ndindex(recipe.folds, len(suite.redshifts)))
    with progress.task("Cross-validating") as report:
        for done, (number, i) in enumerate(jobs):
            report(done / len(jobs))
            out = fold == number
            rows = np.repeat(out, deviation.shape[2])
            mean, spread = _fit(suite, i, ~out, recipe).predict(
                select(spectra_inputs(suite, i), rows)
            )
            log_power[out, i] = mean.reshape(log_power[out, i].shape)
            deviation[out, i] = spread.reshape(deviation[out, i].shape)
    return HeldOut(fold, log_power, deviation)


def error_covariance(suite: TrainingSet, held_out: HeldOut, chosen: Array) -> Array:
    """The second moments of the chosen simulations' errors, in units of the processes' own."""
    scaled = (held_out.log_power - np.log(suite.p1d_kms)) / held_out.deviation[..., None]
    samples = np.concatenate(scaled[chosen].swapaxes(1, 2))
    return np.tensordot(samples, samples, axes=(0, 0)) / len(samples)


def spectra_inputs(suite: TrainingSet, i: int) -> dict[str, Array]:
    """The emulator's inputs at redshift `i`, with a row for each rescaling of each simulation."""
    shared = {name: suite.design[name] for name in (*DAO, *COSMOLOGY)}
    shared |= {name: getattr(suite, name)[:, i] for name in THERMAL}
    rows = {name: np.repeat(values, suite.tau_eff.shape[2]) for name, values in shared.items()}
    return rows | {"tau_eff": suite.tau_eff[:, i].ravel()}


def _deal(simulations: int, recipe: Recipe) -> Array:
    if recipe.folds > simulations:
        raise UndulaError(f"{simulations} simulations cannot fill {recipe.folds} folds")
    if simulations * (1 - 1 / recipe.folds) < _FEWEST_SIMULATIONS:
        raise UndulaError(
            f"{simulations} simulations in {recipe.folds} folds leave fewer than "
            f"{_FEWEST_SIMULATIONS} to train on"
        )
    return np.random.default_rng(recipe.seed).permutation(simulations) % recipe.folds


def _fit(suite: TrainingSet, i: int, used: Array, recipe: Recipe) -> Process:
    return fit_process(spectra_inputs(suite, i), np.log(suite.p1d_kms[:, i]), used, recipe)


def _domain(suite: TrainingSet, i: int) -> Domain:
    states = np.column_stack([getattr(suite, name)[:, i] for name in THERMAL])
    box = {name: np.array(suite.bounds[name], dtype=float) for name in (*DAO, *COSMOLOGY)}
    box |= dict(zip(THERMAL, np.column_stack([states.min(0), states.max(0)]), strict=True))
    tau = suite.tau_eff[:, i]
    box["tau_eff"] = np.array([tau.min(axis=1).max(), tau.max(axis=1).min()])
    return Domain(box, states)
