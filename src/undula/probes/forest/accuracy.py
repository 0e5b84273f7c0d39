"""An emulator's cross-validated errors, in a measurement's bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.emulator.shapes import is_mild, to_bands
from undula.emulator.training import HeldOut, error_covariance
from undula.emulator.training_set import TrainingSet
from undula.probes.forest.binning import Binning
from undula.probes.forest.gaussian import chi2_and_log_det
from undula.probes.forest.measurement import RedshiftBin

_WEAK_DAO_F = 0.3
_HIGH_K_SKM = 0.11
# 95% for the seven parameters that shape one redshift's spectrum: the DAO's and the gas's.
_ALLOWED_CHI2 = 14.07


@dataclass(frozen=True)
class Accuracy:
    """Fractional errors. The first two have shape (simulations, rescalings, bins).

    Attributes
    ----------
    error
        Prediction over simulation, minus one.
    predicted
        The error bar, calibrated on the other folds alone.
    data_error, z, k_skm
        Of each bin.
    groups
        Masks that broadcast to the errors, by name.
    """

    error: Array
    predicted: Array
    data_error: Array
    z: Array
    k_skm: Array
    groups: dict[str, Array]

    def summary(self) -> dict[str, Any]:
        scales = {
            "all": self.k_skm > 0,
            "k <= 0.1": self.k_skm < _HIGH_K_SKM,
            "k > 0.1": self.k_skm > _HIGH_K_SKM,
        }
        return {
            "groups": [
                {"simulations": group, "count": int(chosen.any(axis=(1, 2)).sum()), "bins": scale}
                | self.statistics(chosen & bins)
                for group, chosen in self.groups.items()
                for scale, bins in scales.items()
                if chosen.any() and (scale == "all" or group in list(self.groups)[:2])
            ],
            "bins": [
                {"z": z, "k_skm": k} | self.statistics(np.arange(len(self.z)) == i)
                for i, (z, k) in enumerate(zip(self.z.tolist(), self.k_skm.tolist(), strict=True))
            ],
        }

    def statistics(self, chosen: Array) -> dict[str, float]:
        chosen = np.broadcast_to(chosen, self.error.shape)
        error, over_data = self.error[chosen], self.error / self.data_error
        pull = error / self.predicted[chosen]
        squares = np.sum(over_data**2, axis=(0, 1), where=chosen)
        return {
            "rms_error": rms(error),
            "median_error": float(np.median(np.abs(error))),
            "rms_over_data_error": rms(over_data[chosen]),
            "worst_bin_over_data_error": float(
                np.sqrt(np.max(squares / chosen.sum(axis=(0, 1)).clip(1)))
            ),
            "rms_over_predicted_error": rms(pull),
            "coverage68": float(np.mean(np.abs(pull) < 1)),
            "coverage95": float(np.mean(np.abs(pull) < 1.96)),
        }


def measure_accuracy(
    suite: TrainingSet, held_out: HeldOut, data: Sequence[RedshiftBin]
) -> Accuracy:
    """`data` has a part for each of the suite's redshifts, in the same order."""
    binning = Binning(data, suite.redshifts, suite.k_skm)
    averages = [levels[0][2] for levels in binning.levels]

    def binned(power: Array) -> Array:
        return np.concatenate([power[:, i] @ each.T for i, each in enumerate(averages)], axis=-1)

    level = np.repeat(np.arange(len(data)), [len(each) for each in averages])
    predicted = held_out.deviation[:, level].swapaxes(1, 2).copy()
    typical = np.exp(np.log(suite.p1d_kms).mean(axis=(0, 2)))
    for fold in np.unique(held_out.fold):
        others = error_covariance(suite, held_out, held_out.fold != fold)
        variance = np.diag(binning.covariance(others, typical))
        predicted[held_out.fold == fold] *= np.sqrt(variance)
    simulated = binned(suite.p1d_kms)
    allowed = _allowed(
        simulated, data, level, binning.covariance(suite.residual_covariance, typical)
    )
    return Accuracy(
        error=binned(np.exp(held_out.log_power)) / simulated - 1,
        predicted=predicted,
        data_error=np.concatenate([part.error_kms / part.p1d_kms for part in data]),
        z=np.array([part.z for part in data])[level],
        k_skm=np.concatenate([part.k_skm for part in data]),
        groups={"all": allowed | True, "in the posterior": allowed}
        | {name: chosen[:, None, None] for name, chosen in _groups(suite).items()},
    )


def _allowed(power: Array, data: Sequence[RedshiftBin], level: Array, fractional: Array) -> Array:
    """The spectra that fit their redshift's data nearly as well as the suite's best does."""
    allowed = np.empty(power.shape, bool)
    for i, part in enumerate(data):
        here = level == i
        own = power[..., here].reshape(-1, here.sum())
        errors = fractional[here][:, here][None], own[None]
        loss = chi2_and_log_det(own - part.p1d_kms, part.covariance, *errors).sum(axis=0)
        allowed[..., here] = (loss < loss.min() + _ALLOWED_CHI2).reshape(len(power), -1, 1)
    return allowed


def _groups(suite: TrainingSet) -> dict[str, Array]:
    if suite.feature:
        return {f"f <= {_WEAK_DAO_F}": suite.design["f"] <= _WEAK_DAO_F}
    mild = is_mild(to_bands(suite.linear_ratio))
    families = {name: mild & (suite.family == i) for i, name in enumerate(suite.families)}
    return {"mild": mild} | families


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
