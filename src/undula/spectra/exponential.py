"""An exponential that LLVM can vectorise, which the C library's is not."""

import numpy as np
from numpy import float32 as f32

from undula.kernels import inlined


@inlined
def decay(x: float) -> float:
    """exp(−x) for x ≥ 0, to a few parts in a million."""
    halvings = min(x * f32(1 / np.log(2)), f32(100))
    whole = np.int32(halvings + f32(0.5))
    r = (f32(whole) - halvings) * f32(np.log(2))
    tail = f32(1 / 6) + r * (f32(1 / 24) + r * f32(1 / 120))
    return (f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * tail))) * np.int32(
        (127 - whole) << 23
    ).view(f32)
