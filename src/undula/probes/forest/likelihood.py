"""The Gaussian likelihood of the flux power, with the errors of data, emulator and simulations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from undula.arrays import Array, Points, count
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.inputs import COSMOLOGY
from undula.emulator.process import Process
from undula.emulator.shapes import refuse_aliased
from undula.features.base import Feature
from undula.features.primordial import InflationaryFeature
from undula.kernels import in_chunks
from undula.priors.parameters import Parameter, Prior
from undula.probes.base import Probe, Shared
from undula.probes.forest.binning import Binning
from undula.probes.forest.gaussian import chi2_and_log_det
from undula.probes.forest.measurement import Measurement, RedshiftBin
from undula.probes.forest.patchy import patchy_ratio
from undula.probes.forest.priors import Nuisances, at, thermal_state
from undula.spectra.mean_flux import fiducial_tau_eff

# The work on this many points fits in a processor's cache.
_CHUNK = 256


@dataclass(frozen=True, eq=False)
class ForestProbe(Probe):
    """Arrays over "bins" run through the k bins of each redshift in turn.

    `offered` is the cosmology that other probes decide, and `files` the checksums of a user's data.
    """

    data: Measurement
    emulator: FluxEmulator
    feature: Feature
    noise: bool = False
    patchy: bool = False
    correlated_emulator_error: bool = True
    offered: Shared = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    remarks: Sequence[str] = ()

    family = "forest"

    @cached_property
    def binning(self) -> Binning:
        return Binning(self.data, self.emulator.redshifts, self.emulator.k_skm)

    @cached_property
    def processes(self) -> list[Process]:
        """The nearest to each redshift of the data."""
        return [self.emulator.processes[levels[0][0]] for levels in self.binning.levels]

    @cached_property
    def nuisances(self) -> Nuisances:
        parts = zip(self.data, self.binning.levels, strict=True)
        domains = {part.z: [self.emulator.domains[i] for i, *_ in levels] for part, levels in parts}
        return Nuisances(domains, self.noise, self.patchy, self._decided.keys())

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.nuisances.parameters()

    @property
    def data_points(self) -> int:
        return len(self.data.z)

    def prior(self) -> Prior:
        return self.nuisances.prior()

    def caveats(self) -> Sequence[str]:
        return self.remarks

    def taking(self, shared: Shared) -> Self:
        return replace(self, offered=shared)

    def constraint(self) -> Callable[[Points], Array] | None:
        box = self.emulator.domains[0].box

        def within_training(points: Points) -> Array:
            values = ((decide(points), *box[name]) for name, decide in self._decided.items())
            return np.all([(x >= lower) & (x <= upper) for x, lower, upper in values], axis=0)

        return within_training if self._decided else None

    def feature_ranges(self) -> dict[str, tuple[float, float]]:
        own = self.emulator.feature.parameters if self.emulator.feature else ()
        return {each.name: tuple(self.emulator.domains[0].box[each.name]) for each in own}

    def checksums(self) -> dict[str, str]:
        return {"emulator": self.emulator.checksum} | self.files

    def check(self, points: Points) -> None:
        shared = self.shared_inputs(points)
        if self.emulator.shapes:
            refuse_aliased(self.feature, points)
        for part, levels in zip(self.data, self.binning.levels, strict=True):
            for i, *_ in levels:
                inputs = shared | self.gas_inputs(points, part, i)
                self.emulator.domains[i].check(inputs, f"at z = {part.z}")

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

    def flux_power(self, points: Points, *, featureless: bool = False) -> tuple[Array, Array]:
        """The model in km/s, and the processes' own deviation. Each has shape (points, bins)."""
        shared = self.shared_inputs(points, featureless=featureless)
        power = np.ones((count(points), self.data_points))
        deviation = np.zeros_like(power)
        pieces = (self.data, self.binning.levels, *map(self.by_redshift, (power, deviation)))
        for part, levels, part_power, part_deviation in zip(*pieces, strict=True):
            for i, weight, average in levels:
                inputs = shared | self.gas_inputs(points, part, i)
                log_power, spread = self.emulator.processes[i].predict(inputs)
                part_power *= (np.exp(log_power) @ average.T) ** weight
                part_deviation += weight * spread[:, None]
        if self.patchy:
            power *= patchy_ratio(self.data.k_skm, self.data.z, points["z_R"])
        return power, deviation

    def emulator_error(self, power: Array, deviation: Array) -> Array:
        """The calibrated standard deviation in km/s, from what `flux_power` returns."""
        return power * deviation * np.sqrt(np.diag(self._emulator_covariance))

    def noise_power(self, points: Points) -> Array:
        """What remains in the data if their noise was underestimated (Appendix G)."""
        if not self.noise:
            return np.zeros((count(points), self.data_points))
        return np.hstack([np.outer(points[at("a_n", p.z)], p.noise_kms) for p in self.data])

    def shared_inputs(self, points: Points, *, featureless: bool = False) -> dict[str, Array]:
        """The emulator's inputs that are the same at every redshift."""
        decided = {name: decide(points) for name, decide in self._decided.items()}
        cosmology = {name: points[name] for name in COSMOLOGY if name not in decided} | decided
        return cosmology | self.emulator.feature_inputs(self.feature, points, plain=featureless)

    def gas_inputs(self, points: Points, part: RedshiftBin, level: int) -> dict[str, Array]:
        """The mean flux is that at the spectra's mean redshift, shifted along to the `level`."""
        z = part.mean_z + self.emulator.redshifts[level] - part.z
        tau_eff = points[at("tau0", part.z)] * fiducial_tau_eff(z)
        return thermal_state(points, part.z) | {"tau_eff": tau_eff}

    def emulator_inputs(self, points: Points, index: int) -> dict[str, Array]:
        """All those of `processes[index]`."""
        level = self.binning.levels[index][0][0]
        return self.shared_inputs(points) | self.gas_inputs(points, self.data[index], level)

    def by_redshift(self, values: Array) -> list[Array]:
        return np.split(values, np.cumsum([len(part.k_skm) for part in self.data])[:-1], axis=-1)

    def _gaussian_terms(self, points: Points, featureless: bool) -> tuple[Array, Array]:
        chi2, log_det = in_chunks(
            lambda chunk: self._chunk_terms(chunk, featureless), points, _CHUNK
        )
        return chi2, log_det

    def _chunk_terms(self, points: Points, featureless: bool) -> Array:
        power, deviation = self.flux_power(points, featureless=featureless)
        residual = power + self.noise_power(points) - self.data.p1d_kms
        scales = np.array([power, power * deviation])
        return chi2_and_log_det(residual, self.data.covariance, self._fractional, scales)

    @cached_property
    def _fractional(self) -> Array:
        return np.array([self._simulation_covariance, self._emulator_covariance])

    @cached_property
    def _decided(self) -> Shared:
        feature = self.feature
        if isinstance(feature, InflationaryFeature):
            return {"n_s": lambda points: feature.smooth_spectra(points)[0], **self.offered}
        return self.offered

    @cached_property
    def _simulation_covariance(self) -> Array:
        return self._binned(self.emulator.residual_covariance)

    @cached_property
    def _emulator_covariance(self) -> Array:
        whole = self._binned(self.emulator.error_covariance)
        return whole if self.correlated_emulator_error else np.diag(np.diag(whole))

    def _binned(self, fractional: Array) -> Array:
        typical = np.exp([process.offset for process in self.emulator.processes])
        return self.binning.covariance(fractional, typical)
