"""An emulator's cross-validated errors, in a measurement's bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.emulator.training import HeldOut, error_covariance
from undula.emulator.training_set import TrainingSet
from undula.probes.forest.binning import averaging_matrix, binned_covariance
from undula.probes.forest.measurement import RedshiftBin

_WEAK_DAO_F = 0.3
_HIGH_K_SKM = 0.11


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
    weak
        Which simulations have f up to 0.3, about where the data allow.
    """

    error: Array
    predicted: Array
    data_error: Array
    z: Array
    k_skm: Array
    weak: Array

    def summary(self) -> dict[str, Any]:
        everything, every_bin = np.ones_like(self.weak), np.ones(len(self.z), dtype=bool)
        groups = {"all": everything, f"f <= {_WEAK_DAO_F}": self.weak}
        scales = {
            "all": every_bin,
            "k <= 0.1": self.k_skm < _HIGH_K_SKM,
            "k > 0.1": self.k_skm > _HIGH_K_SKM,
        }
        return {
            "groups": [
                {"simulations": group, "count": int(chosen.sum()), "bins": scale}
                | self._statistics(chosen, bins)
                for group, chosen in groups.items()
                for scale, bins in scales.items()
                if chosen.any()
            ],
            "bins": [
                {"z": z, "k_skm": k} | self._statistics(everything, np.arange(len(self.z)) == i)
                for i, (z, k) in enumerate(zip(self.z.tolist(), self.k_skm.tolist(), strict=True))
            ],
        }

    def _statistics(self, simulations: Array, bins: Array) -> dict[str, float]:
        error = self.error[simulations][..., bins]
        pull = error / self.predicted[simulations][..., bins]
        return {
            "rms_error": rms(error),
            "median_error": float(np.median(np.abs(error))),
            "rms_over_data_error": rms(error / self.data_error[bins]),
            "rms_over_predicted_error": rms(pull),
            "coverage68": float(np.mean(np.abs(pull) < 1)),
            "coverage95": float(np.mean(np.abs(pull) < 1.96)),
        }


def measure_accuracy(
    suite: TrainingSet, held_out: HeldOut, data: Sequence[RedshiftBin]
) -> Accuracy:
    """`data` has a part for each of the suite's redshifts, in the same order."""
    averages = [averaging_matrix(k, p.k_edges_skm) for k, p in zip(suite.k_skm, data, strict=True)]

    def binned(power: Array) -> Array:
        return np.concatenate([power[:, i] @ each.T for i, each in enumerate(averages)], axis=-1)

    level = np.repeat(np.arange(len(data)), [len(each) for each in averages])
    predicted = held_out.deviation[:, level].swapaxes(1, 2).copy()
    typical = np.exp(np.log(suite.p1d_kms).mean(axis=(0, 2)))
    for fold in np.unique(held_out.fold):
        others = error_covariance(suite, held_out, held_out.fold != fold)
        variance = np.diag(binned_covariance(others, averages, typical))
        predicted[held_out.fold == fold] *= np.sqrt(variance)
    return Accuracy(
        error=binned(np.exp(held_out.log_power)) / binned(suite.p1d_kms) - 1,
        predicted=predicted,
        data_error=np.concatenate([part.error_kms / part.p1d_kms for part in data]),
        z=np.array([part.z for part in data])[level],
        k_skm=np.concatenate([part.k_skm for part in data]),
        weak=suite.design["f"] <= _WEAK_DAO_F,
    )


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
