"""An exponential that LLVM can vectorise, which the C library's is not."""

import numpy as np

from undula.kernels import f32, i32, inlined


@inlined
def decay(x: float) -> float:
    """exp(−x) for x ≥ 0, to a few parts in a million."""
    halvings = min(x * f32(1 / np.log(2)), f32(100))
    whole = i32(halvings + f32(0.5))
    r = (f32(whole) - halvings) * f32(np.log(2))
    tail = f32(1 / 6) + r * (f32(1 / 24) + r * f32(1 / 120))
    power_of_two = f32(np.int32((127 - whole) << 23).view(np.float32))
    return (f32(1) + r * (f32(1) + r * (f32(1 / 2) + r * tail))) * power_of_two
