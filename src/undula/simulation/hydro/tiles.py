"""Moving 16 × 16 numbers between the grid and the workspace, as whole vectors.

LLVM unrolls so short a loop into scalar moves, which then take a third of a sweep.
"""

from typing import Any

import numpy as np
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
    """Within blocks of 4 × 4, then among them: processors have an instruction for each zip."""
    place = np.arange(LANES).reshape(4, 4)
    for groups in (place, place.T):
        halves = np.stack([groups, groups + LANES], axis=-1).reshape(4, 2, 4).swapaxes(0, 1)
        masks = np.empty((2, LANES), int)
        masks[:, groups] = halves
        zips = [ir.VectorType(ir.IntType(32), LANES)(mask) for mask in masks.tolist()]
        rows = list(rows)
        for group in groups:
            four = [rows[i] for i in group]
            for _ in range(2):
                four = [
                    builder.shuffle_vector(four[i], four[i + 2], z) for i in (0, 1) for z in zips
                ]
            for i, row in zip(group, four, strict=True):
                rows[i] = row
    return rows
