"""A feature's linear spectrum for MUSIC (Hahn & Abel 2011), with which the paper starts."""

from pathlib import Path

import numpy as np
from scipy.special import hyp2f1, spherical_jn

from undula.arrays import Array
from undula.cosmology.linear import START_REDSHIFT, Species, linear_modes
from undula.errors import UndulaError
from undula.files import atomic
from undula.simulation.external.initial_particles import START
from undula.simulation.settings import Settings

TABLE, CONFIGURATION = "transfer.txt", "music.conf"
# MUSIC fits a spline to logarithms, which rings for a few rows around each zero of a feature.
_ROWS, _WEAKEST_RATIO = 25_000, 1e-6
_SIGMA_8_REACH_HMPC = 100


def write_music_inputs(folder: Path, settings: Settings) -> None:
    """MUSIC scales the table to a σ₈, and grows it back from today without radiation.

    The σ₈ and the velocity columns are those that undo both.
    """
    cosmology, linear = settings.cosmology, linear_modes(settings.cosmology)
    reach = max(4 * np.pi / settings.cell_hmpc, _SIGMA_8_REACH_HMPC)
    k, share = np.geomspace(linear.k_hmpc[0], reach, _ROWS), cosmology.baryon_fraction
    ratio = np.maximum(settings.amplitude_ratio(k), _WEAKEST_RATIO)
    faster = cosmology.expansion(START) / np.sqrt(cosmology.Omega_m / START**3)

    def density_and_flow(species: Species) -> tuple[Array, Array]:
        density = ratio * np.interp(k, linear.k_hmpc, species.amplitude)
        return density, density * np.interp(k, linear.k_hmpc, species.growth_rate) * faster

    (dark, dark_flow), (gas, gas_flow) = map(density_and_flow, (linear.dark_matter, linear.gas))
    matter = share * gas + (1 - share) * dark
    unused = np.zeros_like(k)
    # CAMB's thirteen columns, of which MUSIC reads six.
    columns = [dark, gas, *[unused] * 3, matter, *[unused] * 3, dark_flow, gas_flow, unused]
    with atomic.replacing(folder / TABLE) as path:
        np.savetxt(path, np.column_stack([k, *(columns / k ** (cosmology.n_s / 2))]), "%.8e")
    growth = _growth(1, cosmology.Omega_m) / _growth(START, cosmology.Omega_m)
    # The user may have edited it since.
    if not (path := folder / CONFIGURATION).exists():
        atomic.write_text(path, _configuration(settings, _sigma_8(k, matter) * growth))


def refinement_level(settings: Settings) -> int:
    if settings.cells.bit_count() != 1:
        raise UndulaError(f"MUSIC needs cells to be a power of two, not {settings.cells}")
    return settings.cells.bit_length() - 1


def _growth(a: float, omega_m: float) -> float:
    return a * hyp2f1(1 / 3, 1, 11 / 6, a**3 * (1 - 1 / omega_m))


def _sigma_8(k: Array, amplitude: Array) -> float:
    window = 3 * spherical_jn(1, 8 * k) / (8 * k)
    return float(np.sqrt(np.trapezoid((k * amplitude * window) ** 2, k) / (2 * np.pi**2)))


def _configuration(settings: Settings, sigma_8: float) -> str:
    cosmology, level = settings.cosmology, refinement_level(settings)
    sections: dict[str, dict[str, object]] = {
        "setup": {
            "boxlength": settings.box_hmpc,
            "zstart": START_REDSHIFT,
            **dict.fromkeys(("levelmin", "levelmin_TF", "levelmax"), level),
            "padding": 8,
            "ref_center": "0.5, 0.5, 0.5",
            "ref_extent": "0.2, 0.2, 0.2",
            "baryons": "yes",
            "use_2LPT": "yes",
        },
        "cosmology": {
            "Omega_m": cosmology.Omega_m,
            "Omega_L": 1 - cosmology.Omega_m,
            "Omega_b": cosmology.Omega_b,
            "H0": 100 * cosmology.h,
            "n_s": cosmology.n_s,
            "sigma_8": sigma_8,
            "m_nu1": 0,
            "ZeroRadiation": "true",
            "transfer": "camb_file",
            "transfer_file": TABLE,
        },
        "random": {f"seed[{level}]": settings.seed % (2**31 - 1) + 1},
        "output": {"format": "arepo", "filename": "particles.hdf5"},
    }
    return "\n".join(
        f"[{section}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
        for section, keys in sections.items()
    )
