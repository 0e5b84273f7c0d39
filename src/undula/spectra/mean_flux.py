"""The mean flux to which spectra are rescaled."""

from undula.arrays import Array


def fiducial_tau_eff(z: float | Array) -> float | Array:
    """Boera et al. 2019."""
    return 0.0014 * (1 + z) ** 4
