"""Measurements of the 1D flux power."""

from dataclasses import dataclass, replace

import numpy as np

from undula.arrays import Array
from undula.files import public_data


@dataclass(frozen=True)
class RedshiftBin:
    """The flux power at one redshift, independent of that at any other.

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

    def up_to(self, k_max_skm: float) -> "RedshiftBin":
        """Without the bins centred above `k_max_skm`."""
        keep = self.k_skm <= k_max_skm * (1 + 1e-9)
        return replace(
            self,
            k_skm=self.k_skm[keep],
            k_edges_skm=self.k_edges_skm[keep],
            p1d_kms=self.p1d_kms[keep],
            covariance=self.covariance[np.ix_(keep, keep)],
            noise_kms=self.noise_kms[keep],
        )


# Nominal redshift: the mean redshift, and the power of the subtracted noise in km/s.
_BOERA_BINS = {5.0: (4.95, 0.12), 4.6: (4.58, 0.10), 4.2: (4.24, 0.08)}
_BOERA_HALF_WIDTH_DEX = 0.05
_RESOLUTION_KMS, _PIXEL_KMS = 2.55, 2.5


def boera2019() -> tuple[RedshiftBin, ...]:
    """Boera, Becker, Bolton & Nasir 2019 (ApJ 872, 101), corrected for resolution."""
    return tuple(_boera_bin(z, *facts) for z, facts in _BOERA_BINS.items())


def _boera_bin(z: float, mean_z: float, noise_kms: float) -> RedshiftBin:
    lines = public_data.path(f"boera2019/flux_power_z_{z}.dat").read_text("utf-8").splitlines()
    # The table stands between captions, and each of its rows begins with a negative log k.
    log_k, _, power, _ = np.loadtxt([line for line in lines if line.startswith("-")]).T
    k_skm = 10**log_k
    window = np.exp(-((_RESOLUTION_KMS * k_skm) ** 2) / 2) * np.sinc(_PIXEL_KMS * k_skm / 2 / np.pi)
    return RedshiftBin(
        z=z,
        mean_z=mean_z,
        k_skm=k_skm,
        k_edges_skm=10 ** (log_k[:, None] + _BOERA_HALF_WIDTH_DEX * np.array([-1, 1])),
        p1d_kms=power,
        covariance=np.load(public_data.path(f"boera2019/Cov_Matrixz={z}.dat")),
        noise_kms=noise_kms / window**2,
    )
