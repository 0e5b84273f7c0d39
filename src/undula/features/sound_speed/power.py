"""ΔP/P(k) = k ∫ u(τ) sin(2kτ) dτ over τ < 0, to first order in u."""

import numpy as np
from scipy import fft, ndimage
from scipy.special import wofz

from undula.arrays import Array
from undula.errors import UndulaError
from undula.features.sound_speed.profile import Profiles

_SAMPLES_PER_SCALE = 4
_MOST_SAMPLES = 2**22
# The transform weights u by √|τ|, so beyond this range of ln|τ| the early tail swamps the rest.
_MOST_E_FOLDS = 45.0
# In e-folds of k. ΔP/P grows as k² below the first oscillation, and ends at 2k|τ| ≈ 7/scale.
_ROOM_BELOW, _ROOM_ABOVE = 9.0, 3.0


def power_change(profiles: Profiles, k_mpc: Array) -> Array:
    """Shape (profiles, k)."""
    transform = _by_fftlog if profiles.logarithmic else _in_closed_form
    change = np.empty((len(profiles), len(k_mpc)))
    for row in range(len(profiles)):
        change[row] = transform(profiles[row : row + 1], k_mpc)
    return change


def _by_fftlog(profile: Profiles, k_mpc: Array) -> Array:
    """A Hankel transform of order ½, on a grid that follows the profile's extent and detail."""
    start, end, scale = profile.support()[0]
    if end - start > _MOST_E_FOLDS:
        raise UndulaError(
            f"the profile spans {end - start:.3g} in ln|τ|, and the transform at most "
            f"{_MOST_E_FOLDS:g}: in the log parameterization l is a width in ln|τ|, not in Mpc"
        )
    step = min(scale, 0.3) / _SAMPLES_PER_SCALE
    lowest, highest = -end - _ROOM_BELOW, -start + np.log(7 / min(scale, 1)) + _ROOM_ABOVE
    if highest - lowest > _MOST_SAMPLES * step:
        raise UndulaError(f"the profile varies over {scale:.1g} in ln|τ|, too fast to transform")
    size = fft.next_fast_len(int((highest - lowest) / step), real=True)
    steps = step * (np.arange(size) - (size - 1) / 2)
    centre_t, centre_2k = (start + end) / 2, (lowest + highest) / 2
    t, two_k = np.exp(centre_t + steps), np.exp(centre_2k + steps)
    hankel = fft.fht(profile.u(-t)[0] * np.sqrt(t), step, mu=0.5, offset=centre_t + centre_2k)
    change = -np.sqrt(np.pi * two_k / 8) * hankel
    index = (np.log(2 * k_mpc) - np.log(two_k[0])) / step
    return ndimage.map_coordinates(change, index[None], order=5, mode="constant")


def _in_closed_form(profile: Profiles, k_mpc: Array) -> Array:
    """A linear profile is a sum of Gaussians. Faddeeva's function removes their part at τ > 0."""
    times, width = profile.times[0], profile.widths[0]
    correlation = np.exp(-((np.subtract.outer(times, times) / width) ** 2) / 2)
    weights = np.linalg.solve(correlation, profile.depths[0])
    centre, frequency = times[:, None] / (np.sqrt(2) * width), np.sqrt(2) * width * k_mpc
    whole = 2 * np.exp(-(frequency**2)) * np.sin(2 * centre * frequency)
    future = np.exp(-(centre**2)) * wofz(-frequency + 1j * centre).imag
    return np.sqrt(np.pi / 2) * width * k_mpc * (weights @ (whole - future))
