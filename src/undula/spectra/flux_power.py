"""The one-dimensional power spectrum of the transmitted flux."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.optimize import brentq

from undula.arrays import Array
from undula.errors import UndulaError
from undula.kernels import in_parallel, kernel
from undula.spectra.exponential import decay

LARGEST_K_SKM = 0.3
# Flux is summed over this many pixels before its transform. Aliases then come from above
# 1.2 s/km, where thermal broadening has left no power.
_PIXELS_PER_BIN = 4
_SIGHTLINES_AT_ONCE = 32


@dataclass(frozen=True)
class FluxPower:
    """`p1d_kms` has a row for each of `tau_eff`, which `scales` times the optical depth gives."""

    k_skm: Array
    p1d_kms: Array
    tau_eff: Array
    scales: Array
    raw_mean_flux: float


def flux_power(depth: Array, box_kms: float, tau_eff: Sequence[float] | Array) -> FluxPower:
    """The power of F/⟨F⟩ − 1, from float32 optical depths of shape (sightlines, pixels)."""
    values, counts = _histogram(depth)

    def mean_flux(scale: float) -> float:
        return float(counts @ np.exp(-scale * values) / depth.size)

    def scale_for(wanted: float) -> float:
        if not mean_flux(1e-9) > wanted > mean_flux(1e9):
            raise UndulaError(
                f"no rescaling of the optical depth gives a mean flux of {wanted:.3g}"
            )
        return np.exp(brentq(lambda x: mean_flux(np.exp(x)) - wanted, *np.log([1e-9, 1e9])))

    scales = np.array([scale_for(np.exp(-each)) for each in tau_eff])
    pixels = depth.shape[1]
    binning = np.gcd(pixels, _PIXELS_PER_BIN)
    modes = np.arange(1, max(int(LARGEST_K_SKM * box_kms / (2 * np.pi)), 1) + 1)
    chunks = -(-len(depth) // _SIGHTLINES_AT_ONCE)
    parts = in_parallel(_summed_power, chunks, depth, scales, binning, len(modes) + 1)
    sums = np.concatenate(parts).sum(axis=0)
    window = np.sinc(modes * binning / pixels) / np.sinc(modes / pixels)
    power = box_kms * len(depth) * sums[:, 1:] / (sums[:, :1] * window) ** 2
    return FluxPower(2 * np.pi * modes / box_kms, power, np.array(tau_eff), scales, mean_flux(1))


def _histogram(depth: Array) -> tuple[Array, Array]:
    """Bins 0.4% wide, by the leading bits: they give any mean flux to a part in a million."""

    def count(start: int, stop: int) -> Array:
        counts = np.zeros(1 << 17, np.int64)
        for first in range(start, stop, 256):
            bits = depth[first : min(first + 256, stop)].view(np.uint32).ravel()
            counts += np.bincount(bits >> 15, minlength=len(counts))
        return counts

    counts = np.sum(in_parallel(count, len(depth)), axis=0)
    used = np.flatnonzero(counts)
    values = ((used << 15) + (1 << 14)).astype(np.uint32).view(np.float32).astype(float)
    if not np.all(np.isfinite(values) & (values > -1e-30)):
        raise UndulaError("an optical depth is negative or not finite")
    return values, counts[used]


def _summed_power(
    start: int, stop: int, depth: Array, scales: Array, binning: int, modes: int
) -> Array:
    """For each chunk and scale: the total flux, then each mode's summed squared amplitude."""
    sums = np.empty((stop - start, len(scales), modes))
    for chunk in range(start, stop):
        raw = depth[chunk * _SIGHTLINES_AT_ONCE : (chunk + 1) * _SIGHTLINES_AT_ONCE]
        by_bin = np.ascontiguousarray(raw.reshape(-1, binning).T)
        flux = _binned_flux(by_bin, scales.astype(np.float32)).reshape(len(scales), len(raw), -1)
        amplitude = fft.rfft(flux)[..., :modes]
        sums[chunk - start] = (amplitude.real**2 + amplitude.imag**2).sum(axis=1, dtype=float)
        sums[chunk - start, :, 0] = amplitude[..., 0].real.sum(axis=1, dtype=float)
    return sums


@kernel
def _binned_flux(by_bin: Array, scales: Array) -> Array:
    """For each scale, the sum over the first axis of exp(−scale × depth)."""
    flux = np.zeros((len(scales), by_bin.shape[1]), np.float32)
    for row in range(len(scales)):
        scale = scales[row]
        for pixel in range(len(by_bin)):
            for i in range(by_bin.shape[1]):
                flux[row, i] += decay(scale * by_bin[pixel, i])
    return flux
