"""Moving 16 × 16 numbers between the grid and the workspace, as whole vectors.

LLVM unrolls so short a loop into scalar moves, which then take a third of a sweep.
"""

from typing import Any

from llvmlite import ir
from numba import types

from undula.kernels import intrinsic, vector_pointer
from undula.simulation.hydro.workspace import LANES


@intrinsic
def move_tile(
    typing: Any, to: Any, to_start: Any, to_step: Any, source: Any, start: Any, step: Any, flip: Any
) -> Any:
    """Copy `LANES` runs of `LANES` numbers, `step` apart, and transpose them if `flip`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def run(array: int, number: int) -> Any:
            offset = builder.mul(values[array + 2], values[array + 2].type(number))
            index = builder.add(values[array + 1], offset)
            return vector_pointer(
                context, builder, signature.args[array], values[array], index, LANES
            )

        runs = [builder.load(run(3, number), align=4) for number in range(LANES)]
        with builder.if_else(values[6]) as branches:
            for branch, arrange in zip(branches, (_transposed, lambda _, same: same), strict=True):
                with branch:
                    for number, vector in enumerate(arrange(builder, runs)):
                        builder.store(vector, run(0, number), align=4)

    index = types.intp
    return types.none(to, index, index, source, index, index, types.boolean), generate


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Four perfect shuffles of sixteen rows are a transposition."""
    half, mask = LANES // 2, ir.VectorType(ir.IntType(32), LANES)
    zips = [mask([first + i // 2 + i % 2 * LANES for i in range(LANES)]) for first in (0, half)]
    for _ in range(LANES.bit_length() - 1):
        rows = [
            builder.shuffle_vector(rows[i], rows[i + half], z) for i in range(half) for z in zips
        ]
    return rows
