"""The bispectrum that comes with a sound-speed feature, from ΔP/P and its derivatives."""

from collections.abc import Callable

import numpy as np

from undula.arrays import Array
from undula.errors import UndulaError

_STENCIL = np.arange(-2, 3)
_FIRST = np.array([1, -8, 0, 8, -1]) / 12
_SECOND = np.array([-1, 16, -30, 16, -1]) / 12


def shape(power_change: Callable[[Array], Array], sides: Array, frequency_mpc: float) -> Array:
    """S in ΔB = (2π)⁴ P₀² S / (k₁k₂k₃)², with shape (profiles, triangles).

    `sides` has shape (3, triangles), in 1/Mpc. ΔP/P oscillates no faster than
    sin(k · frequency_mpc), which sets the step of its derivatives.
    """
    k1, k2, k3 = sides
    total, e2, e3 = k1 + k2 + k3, k1 * k2 + k2 * k3 + k3 * k1, k1 * k2 * k3
    if not (np.all(sides > 0) and np.all(2 * sides.max(axis=0) <= total * (1 + 1e-12))):
        raise UndulaError("a bispectrum needs three positive wavenumbers that close a triangle")
    step = 0.05 / np.maximum(frequency_mpc * total / 2, 5)
    k = total / 2 * np.exp(_STENCIL[:, None] * step)
    f = power_change(k.ravel()).reshape(-1, *k.shape)
    c0 = total**5 - 3 * total**3 * e2 + 11 * total**2 * e3 - 4 * total * e2**2 - 4 * e2 * e3
    c1 = -e2 * (total**3 - 2 * total * e2 - 6 * e3)
    c2 = e3 * (total**2 - 2 * e2)
    terms = c0 * f[:, 2] + c1 * (_FIRST @ f) / step + c2 * (_SECOND @ f) / step**2
    return terms / (4 * e3 * total**2)
