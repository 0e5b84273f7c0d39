"""Lyman-α optical depth along periodic sightlines."""

import numpy as np
from scipy import constants as si
from scipy.fft import next_fast_len

from undula.arrays import Array
from undula.kernels import f32, inlined, kernel
from undula.simulation import constants
from undula.spectra.exponential import decay

_WAVELENGTH_CM = 1215.6701e-8
_OSCILLATOR_STRENGTH = 0.4164
_DECAY_RATE = 6.265e8  # 1/s
_ELECTRON_RADIUS_CM = 100 * si.physical_constants["classical electron radius"][0]
# The cross-section integrated over velocity, in cm² km/s, and the Lorentzian's half width.
LINE_STRENGTH = np.pi * _ELECTRON_RADIUS_CM * _OSCILLATOR_STRENGTH * _WAVELENGTH_CM * si.c / 1e3
NATURAL_WIDTH_KMS = _DECAY_RATE * _WAVELENGTH_CM / (4 * np.pi) / constants.KILOMETRE

_NEGLIGIBLE_DEPTH = 2e-5
_BLOCK = 16


def pixel_count(box_kms: float) -> int:
    """Pixels of about 1 km/s, in a number that suits the FFT."""
    return 4 * next_fast_len(max(round(box_kms / 4), 1))


def doppler_width_kms(temperature_k: Array) -> Array:
    per_kelvin = 2 * constants.BOLTZMANN / constants.PROTON_MASS / constants.KILOMETRE**2
    return np.sqrt(temperature_k * per_kelvin)


def add_absorbers(
    depth: Array, box_kms: float, column_cm2: Array, centre_kms: Array, width_kms: Array
) -> None:
    """Add a Voigt profile to `depth`, of shape (sightlines, pixels), for each absorber.

    The absorbers' arrays have a row for each sightline. Pixel p is centred on p + ½.
    """
    pixel = box_kms / depth.shape[1]
    area: Array = column_cm2 * float(LINE_STRENGTH / pixel)
    centre: Array = centre_kms / pixel - 0.5
    # A line narrower than a pixel would fall between their centres.
    width: Array = np.maximum(width_kms / pixel, 1)
    area, centre, width = (np.ascontiguousarray(x, np.float32) for x in (area, centre, width))
    _add_absorbers(depth, area, centre, width, f32(NATURAL_WIDTH_KMS / pixel))


@inlined
def _add_core(line: Array, centre: float, width: float, peak: float, reach: float) -> None:
    # Whole aligned blocks, so that each vector load finds the previous absorber's store.
    first = int(centre - reach) // _BLOCK * _BLOCK
    offset, per_width = centre - f32(first), f32(1) / width
    for i in range((int(offset + reach) // _BLOCK + 1) * _BLOCK):
        x = (f32(np.int32(i)) - offset) * per_width
        line[np.uintp(first + i)] += peak * decay(x * x)


@inlined
def _add_wings(line: Array, centre: float, width: float, strength: float, reach: float) -> None:
    """The Voigt profile to second order in 1/x. Nearer than that, the core is black."""
    first = int(centre - reach) + 1
    offset, per_width = centre - f32(first), f32(1) / width
    for i in range(int(f32(2) * reach)):
        x = (f32(np.int32(i)) - offset) * per_width
        line[np.uintp(first + i)] += strength / max(x * x - f32(1.5), f32(2.5))


@kernel
def _add_absorbers(depth: Array, area: Array, centre: Array, width: Array, natural: float) -> None:
    pixels = depth.shape[1]
    for sightline in range(len(depth)):
        # Whole periods of padding, enough for the widest line, are folded back at the end.
        padding = (int(6 * width[sightline].max() + 2 * _BLOCK) // pixels + 1) * pixels
        line = np.zeros(pixels + 2 * padding, np.float32)
        for i in range(area.shape[1]):
            b, place = width[sightline, i], centre[sightline, i]
            place += f32(padding) - f32(pixels) * np.floor(place / f32(pixels))
            peak = area[sightline, i] * f32(1 / np.sqrt(np.pi)) / b
            wings = peak * natural * f32(1 / np.sqrt(np.pi)) / b
            reach = f32(3.5) if peak < f32(4) else f32(4.5) if peak < f32(1e4) else f32(6)
            _add_core(line, place, b, peak, reach * b)
            if wings > f32(16 * _NEGLIGIBLE_DEPTH):
                reach = min(b * np.sqrt(wings / f32(_NEGLIGIBLE_DEPTH)), f32(pixels / 2))
                _add_wings(line, place, b, wings, reach)
        for period in range(0, len(line), pixels):
            for pixel in range(pixels):
                depth[sightline, pixel] += line[np.uintp(period + pixel)]
