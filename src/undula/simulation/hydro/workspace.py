"""The scratch block in which a sweep works on a bundle of parallel pencils.

LLVM vectorises a loop only if it can prove that its rows do not overlap. So all rows lie in
one array, at offsets known at compile time, and are indexed without a sign. Within a row,
neighbouring numbers belong to different pencils, which become the lanes of a vector.
"""

import numpy as np

from undula.arrays import Array
from undula.kernels import inlined

LANES = 16
GHOSTS = 9
MAX_CELLS = 2048

# The gas. Velocities are named by their direction to the sweep; energy is thermal, per mass.
DENSITY, ALONG, ACROSS_1, ACROSS_2, ENERGY = range(5)
PRESSURE, SOUND_SPEED = 5, 6
# Face i is the upper face of cell i.
FACE_VELOCITY, FACE_PRESSURE, FACE_SWEPT, MASS_FLUX = 7, 8, 9, 10
# The row of ALONG, ACROSS_1, ACROSS_2 or ENERGY, plus CARRIED: its mean in what crosses a face.
CARRIED = 10
# A cell's velocity and pressure at its two faces. They are spent before those rows are needed.
UPPER_VELOCITY, UPPER_PRESSURE, LOWER_VELOCITY, LOWER_PRESSURE = range(11, 15)
# Six rows of weights for a cell's neighbours, and a limit on the slope that they give.
WEIGHTS, STEEPNESS = 15, 21
ROWS = 22
# The padding keeps rows from landing on the same cache sets.
ROW_LENGTH = (MAX_CELLS + 2 * GHOSTS + 3) * LANES


@inlined
def get(work: Array, row: int, i: int, cells: int) -> float:
    """The value `cells` further along the pencil than entry `i`."""
    return work[np.uintp(row * ROW_LENGTH + cells * LANES + i)]


@inlined
def put(work: Array, row: int, i: int, value: float) -> None:
    work[np.uintp(row * ROW_LENGTH + i)] = value


@inlined
def entry(row: int, cell: int) -> int:
    return row * ROW_LENGTH + (GHOSTS + cell) * LANES


@inlined
def span(cells: int, margin: int) -> range:
    """The entries of a row of `cells` cells, with `margin` ghosts at each end."""
    return range((GHOSTS - margin) * LANES, (GHOSTS + cells + margin) * LANES)
