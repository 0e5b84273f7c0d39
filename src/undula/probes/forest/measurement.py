"""Measurements of the 1D flux power."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from undula.arrays import Array
from undula.errors import UndulaError

_ROUNDING = 1e-6


@dataclass(frozen=True)
class RedshiftBin:
    """The part of a measurement at one redshift.

    Attributes
    ----------
    z, mean_z
        The nominal redshift, which the simulations match, and the mean one of the spectra.
    k_edges_skm
        Shape (k, 2).
    noise_kms
        The white noise power that the analysis subtracted, over the instrument's window squared.
    """

    z: float
    mean_z: float
    k_skm: Array
    k_edges_skm: Array
    p1d_kms: Array
    covariance: Array
    noise_kms: Array

    @property
    def error_kms(self) -> Array:
        return np.sqrt(np.diag(self.covariance))

    def chi2(self, model_kms: Array) -> float:
        """With the data's covariance alone."""
        residual = model_kms - self.p1d_kms
        return float(residual @ np.linalg.solve(self.covariance, residual))


@dataclass(frozen=True)
class Measurement(Sequence[RedshiftBin]):
    """A row for each bin, from early to late and then by k. As a sequence, its redshifts."""

    z: Array
    mean_z: Array
    k_skm: Array
    k_edges_skm: Array
    p1d_kms: Array
    covariance: Array
    noise_kms: Array

    @classmethod
    def of_rows(
        cls, z: Array, k_skm: Array, p1d_kms: Array, covariance: Array, **more: Array
    ) -> Self:
        """In any order. Unless `k_edges_skm` is given, bins reach halfway to their neighbours."""
        if "k_edges_skm" not in more:
            more["k_edges_skm"] = np.empty((len(z), 2))
            for each in np.unique(z):
                more["k_edges_skm"][z == each] = _halfway(k_skm[z == each], each)
        columns = {"mean_z": z, "noise_kms": np.zeros(len(z))} | more
        whole = cls(z=z, k_skm=k_skm, p1d_kms=p1d_kms, covariance=covariance, **columns)
        return whole.rows(np.lexsort([k_skm, -z]))

    def rows(self, chosen: Array) -> Self:
        columns = {name: getattr(self, name)[chosen] for name in self.__dataclass_fields__}
        return replace(self, **columns | {"covariance": columns["covariance"][:, chosen]})

    def within(self, z: Sequence[float], k_skm: Sequence[float]) -> Self:
        """The bins that are centred between these ends."""
        kept = np.ones(len(self.z), bool)
        for values, (lower, upper) in ((self.z, z), (self.k_skm, k_skm)):
            kept &= (values >= lower * (1 - _ROUNDING)) & (values <= upper * (1 + _ROUNDING))
        if not kept.any():
            raise UndulaError("the cuts in z and k leave none of the forest's data")
        return self.rows(kept)

    @property
    def error_kms(self) -> Array:
        return np.sqrt(np.diag(self.covariance))

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, i: int) -> RedshiftBin:  # type: ignore[override]
        return self._parts[i]

    @cached_property
    def _parts(self) -> list[RedshiftBin]:
        parts: list[dict[str, Any]] = [vars(self.rows(self.z == z)) for z in np.unique(self.z)]
        for part in parts:
            part.update(z=float(part["z"][0]), mean_z=float(part["mean_z"][0]))
        return [RedshiftBin(**part) for part in parts[::-1]]


def _halfway(k_skm: Array, z: float) -> Array:
    """In k where the bins are evenly spaced in it, and otherwise in ln k."""
    k = np.sort(k_skm)
    if len(k) < 2 or not np.diff(k).all():
        raise UndulaError(f"z = {z:g} needs two or more rows, each with its own k")
    even = len(k) > 2 and np.ptp(np.diff(k)) < 0.02 * np.diff(k).mean()
    x = np.pad(k if even else np.log(k), 1, "reflect", reflect_type="odd")
    middles = (x[1:] + x[:-1]) / 2
    edges = middles if even else np.exp(middles)
    return np.column_stack([edges[:-1], edges[1:]])[np.argsort(np.argsort(k_skm))]
