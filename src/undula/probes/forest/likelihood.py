"""The Gaussian likelihood of the flux power, with the errors of data, emulator and simulations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from undula.arrays import Array, Points, select
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.inputs import input_names
from undula.priors.parameters import Parameter, Prior
from undula.probes.base import Probe
from undula.probes.forest.binning import averaging_matrix, binned_covariance
from undula.probes.forest.measurement import RedshiftBin
from undula.probes.forest.priors import Nuisances, at, thermal_state
from undula.spectra.mean_flux import fiducial_tau_eff

# Each point has its own covariance matrix. This many fit in a processor's cache.
_CHUNK = 128


class ForestProbe(Probe):
    """Arrays over "bins" run through the k bins of each redshift in turn."""

    family = "forest"

    def __init__(
        self,
        data: Sequence[RedshiftBin],
        emulator: FluxEmulator,
        *,
        noise: bool = False,
        correlated_emulator_error: bool = True,
    ) -> None:
        self.data, self.emulator = data, emulator
        levels = [emulator.index(part.z) for part in data]
        self.processes = [emulator.processes[i] for i in levels]
        domains = {part.z: emulator.domains[i] for part, i in zip(data, levels, strict=True)}
        self.nuisances = Nuisances(domains, noise)
        self.averages = [
            averaging_matrix(emulator.k_skm[i], part.k_edges_skm)
            for part, i in zip(data, levels, strict=True)
        ]
        self._shared_inputs = input_names(emulator.feature)
        self._measured = np.concatenate([part.p1d_kms for part in data])
        self._data_covariance = block_diag(*(part.covariance for part in data))
        self._simulation_covariance = self._binned(emulator.residual_covariance, levels)
        self._emulator_covariance = self._binned(emulator.error_covariance, levels)
        if not correlated_emulator_error:
            self._emulator_covariance = np.diag(np.diag(self._emulator_covariance))

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.nuisances.parameters()

    @property
    def data_points(self) -> int:
        return len(self._measured)

    def prior(self) -> Prior:
        return self.nuisances.prior()

    def feature_ranges(self) -> dict[str, tuple[float, float]]:
        box = self.emulator.domains[0].box
        return {each.name: tuple(box[each.name]) for each in self.emulator.feature.parameters}

    def checksums(self) -> dict[str, str]:
        return {"emulator": self.emulator.checksum}

    def check(self, points: Points) -> None:
        for part in self.data:
            self.nuisances.domains[part.z].check(
                self.emulator_inputs(points, part), f"at z = {part.z}"
            )

    def log_likelihood(self, points: Points, *, featureless: bool = False) -> Array:
        chi2, log_det = self._gaussian_terms(points, featureless)
        return -(chi2 + log_det + self.data_points * np.log(2 * np.pi)) / 2

    def chi2(self, points: Points, *, featureless: bool = False) -> Array:
        return self._gaussian_terms(points, featureless)[0]

    def details(self, point: Points) -> dict[str, Any]:
        power, deviation = (values[0] for values in self.flux_power(point))
        columns = {
            "p1d_kms": power + self.noise_power(point)[0],
            "error_kms": self.emulator_error(power, deviation),
            "simulation_error_kms": power * np.sqrt(np.diag(self._simulation_covariance)),
        }
        return {
            "flux_power": [
                {"z": part.z, "k_skm": part.k_skm.tolist()}
                | {name: self.by_redshift(values)[i].tolist() for name, values in columns.items()}
                for i, part in enumerate(self.data)
            ]
        }

    def flux_power(self, points: Points) -> tuple[Array, Array]:
        """The model in km/s, and the processes' own deviation. Each has shape (points, bins)."""
        power, deviation = [], []
        for part, process, average in zip(self.data, self.processes, self.averages, strict=True):
            log_power, spread = process.predict(self.emulator_inputs(points, part))
            power.append(np.exp(log_power) @ average.T)
            deviation.append(np.repeat(spread[:, None], len(average), axis=1))
        return np.hstack(power), np.hstack(deviation)

    def emulator_error(self, power: Array, deviation: Array) -> Array:
        """The calibrated standard deviation in km/s, from what `flux_power` returns."""
        return power * deviation * np.sqrt(np.diag(self._emulator_covariance))

    def noise_power(self, points: Points) -> Array:
        """What remains in the data if their noise was underestimated (Appendix G)."""
        if not self.nuisances.noise:
            return np.zeros((len(points["f"]), self.data_points))
        return np.hstack([np.outer(points[at("a_n", p.z)], p.noise_kms) for p in self.data])

    def emulator_inputs(self, points: Points, part: RedshiftBin) -> dict[str, Array]:
        """Those of one redshift. The mean flux is that at the spectra's mean redshift."""
        return (
            {name: points[name] for name in self._shared_inputs}
            | thermal_state(points, part.z)
            | {"tau_eff": points[at("tau0", part.z)] * fiducial_tau_eff(part.mean_z)}
        )

    def by_redshift(self, values: Array) -> list[Array]:
        return np.split(values, np.cumsum([len(part.k_skm) for part in self.data])[:-1], axis=-1)

    def _gaussian_terms(self, points: Points, featureless: bool) -> tuple[Array, Array]:
        if featureless:
            points = {**points, "f": np.zeros_like(points["f"])}
        starts = range(0, len(points["f"]), _CHUNK)
        chunks = [self._chunk_terms(select(points, slice(i, i + _CHUNK))) for i in starts]
        chi2, log_det = np.hstack(chunks)
        return chi2, log_det

    def _chunk_terms(self, points: Points) -> Array:
        power, deviation = self.flux_power(points)
        residual = power + self.noise_power(points) - self._measured
        covariance = (
            self._data_covariance
            + self._simulation_covariance * _outer(power)
            + self._emulator_covariance * _outer(power * deviation)
        )
        return chi2_and_log_det(residual, covariance)

    def _binned(self, fractional: Array, levels: list[int]) -> Array:
        typical = np.exp([process.offset for process in self.processes])
        return binned_covariance(fractional[levels][:, :, levels], self.averages, typical)


def chi2_and_log_det(residual: Array, covariance: Array) -> Array:
    """Shape (2, points).

    Factorising the covariance with the residual as one more row whitens that row, so one batched
    call gives both.
    """
    points, bins = residual.shape
    bordered = np.empty((points, bins + 1, bins + 1))
    bordered[:, :-1, :-1] = covariance
    bordered[:, -1, :-1] = bordered[:, :-1, -1] = residual
    bordered[:, -1, -1] = 1e300
    root = np.linalg.cholesky(bordered)
    diagonal = root.diagonal(axis1=1, axis2=2)[:, :-1]
    return np.array([np.square(root[:, -1, :-1]).sum(axis=1), 2 * np.log(diagonal).sum(axis=1)])


def _outer(rows: Array) -> Array:
    return rows[:, :, None] * rows[:, None, :]
