"""Published measurements of the flux power."""

import numpy as np
from scipy.linalg import block_diag

from undula.files import public_data
from undula.files.tables import read_table
from undula.probes.forest.measurement import Measurement

# Nominal redshift: the mean redshift, and the power of the subtracted noise in km/s.
_BOERA_BINS = {5.0: (4.95, 0.12), 4.6: (4.58, 0.10), 4.2: (4.24, 0.08)}
_BOERA_HALF_WIDTH_DEX = 0.05
_RESOLUTION_KMS, _PIXEL_KMS = 2.55, 2.5


def boera2019() -> Measurement:
    """Boera, Becker, Bolton & Nasir 2019 (ApJ 872, 101), corrected for resolution."""
    rows, covariances = [], []
    for z, facts in _BOERA_BINS.items():
        lines = public_data.path(f"boera2019/flux_power_z_{z}.dat").read_text("utf-8").splitlines()
        # The table stands between captions, and each of its rows begins with a negative log k.
        table = np.loadtxt([line for line in lines if line.startswith("-")])
        rows += [(z, *facts, log_k, power) for log_k, _, power, _ in table]
        covariances.append(np.load(public_data.path(f"boera2019/Cov_Matrixz={z}.dat")))
    redshifts, mean_z, noise_kms, log_k, power = np.transpose(rows)
    k_skm = 10**log_k
    window = np.exp(-((_RESOLUTION_KMS * k_skm) ** 2) / 2) * np.sinc(_PIXEL_KMS * k_skm / 2 / np.pi)
    return Measurement.of_rows(
        redshifts,
        k_skm,
        power,
        block_diag(*covariances),
        mean_z=mean_z,
        k_edges_skm=10 ** (log_k[:, None] + _BOERA_HALF_WIDTH_DEX * np.array([-1, 1])),
        noise_kms=noise_kms / window**2,
    )


def karacayli2022() -> Measurement:
    """Karaçaylı et al. 2022 (MNRAS 509, 2842), in their conservative range."""
    name = "karacayli2022/final-conservative-{}-karacayli_etal2021.txt"
    z, k_skm, power, _ = read_table(public_data.path(name.format("p1d"))).rows.T
    return Measurement.of_rows(
        z, k_skm, power, np.loadtxt(public_data.path(name.format("covariance")))
    )


def irsic2017() -> Measurement:
    """Iršič et al. 2017 (MNRAS 466, 4332), without metals. Systematic errors join the diagonal."""
    z, k_skm, power, _, systematic = np.loadtxt(public_data.path("irsic2017/pk_xs_final.txt")).T[:5]
    entries = np.loadtxt(public_data.path("irsic2017/cov_pk_xs_final.txt"), usecols=2)
    covariance = entries.reshape(len(z), len(z)) + np.diag(systematic**2)
    return Measurement.of_rows(z, k_skm, power, covariance)
