"""A square lattice of sightlines through gas particles, each spread over its whole kernel.

Along a line a kernel is nearly a Gaussian, and is usually narrower than the thermal profile. It
is then one absorber, with the two variances added. A wider one is cut into slices.
"""

from itertools import pairwise

import numpy as np

from undula.arrays import Array
from undula.kernels import in_parallel, kernel
from undula.simulation.external.conventions import KernelName
from undula.simulation.external.snapshot import Gas
from undula.spectra.optical_depth import add_absorbers, doppler_width_kms
from undula.spectra.sph_kernels import KernelTable, kernel_table

# In thermal widths: the largest spread of an uncut kernel, and the largest gap between slices.
_WIDEST_UNCUT, _WIDEST_GAP = 0.35, 0.7


class Sightlines:
    """`depth` has a row for each sightline, to which `add` adds some particles' absorption.

    Sightline `side` × i + j passes through ((i + ½), (j + ½)) / `side` of the other two axes.
    """

    def __init__(
        self, *, side: int, axis: int, pixels: int, box_kms: float, box_cm: float, shape: KernelName
    ) -> None:
        self._side, self._axis, self._box_kms, self._box_cm = side, axis, box_kms, box_cm
        self._table = kernel_table(shape)
        self.depth = np.zeros((side * side, pixels), np.float32)

    def add(self, gas: Gas) -> None:
        first, second = (
            gas.position[:, axis] % 1 * self._side - 0.5 for axis in range(3) if axis != self._axis
        )
        radius, lines = gas.radius * self._side, self._lines(gas)
        starts, crossed, offsets = _crossings(first, radius, self._side)

        def fill(start: int, stop: int) -> None:
            for row in range(start, stop):
                part = slice(starts[row], starts[row + 1])
                near = crossed[part]
                self._add_row(row, lines[near], second[near], radius[near], offsets[part])

        in_parallel(fill, self._side)

    def _lines(self, gas: Gas) -> Array:
        """A row for each particle, as `_absorbers` reads it."""
        radius = gas.radius * self._box_kms
        centre = gas.position[:, self._axis] * self._box_kms + gas.velocity_kms[:, self._axis]
        width = doppler_width_kms(gas.temperature_k)
        neutral = gas.hydrogen_cm3 * gas.neutral_fraction * gas.volume
        spread = np.sqrt(self._table.variance[0])
        resolved = np.maximum(width, self._box_kms / self.depth.shape[1]) / radius
        gap = np.minimum(1.5 * spread, _WIDEST_GAP * resolved)
        gap[spread < _WIDEST_UNCUT * resolved] = 2
        column = neutral * self._box_cm / gas.radius**2
        return np.stack([column, centre, width, radius, gap], axis=1, dtype=np.float32)

    def _add_row(self, row: int, lines: Array, place: Array, radius: Array, offset: Array) -> None:
        reach = np.sqrt(np.maximum(radius**2 - offset**2, 0))
        starts, crossed, across = _crossings(place, reach, self._side)
        impact = (offset[crossed] ** 2 + across**2) / radius[crossed] ** 2
        absorbers, ends = _absorbers(lines, crossed, impact, self._table)
        for line, (start, stop) in enumerate(pairwise(ends[starts].tolist()), row * self._side):
            if stop > start:
                column, centre, width = absorbers[:, None, start:stop]
                add_absorbers(self.depth[line : line + 1], self._box_kms, column, centre, width)


@kernel
def _crossings(centre: Array, reach: Array, count: int) -> tuple[Array, Array, Array]:
    """Which intervals hold each whole number on a circle of `count`, and how far from the centre.

    Those that hold n are from `starts[n]` to `starts[n + 1]`.
    """
    first, stop = np.empty(len(centre), np.int32), np.empty(len(centre), np.int32)
    starts = np.zeros(count + 2, np.int64)
    for i in range(len(centre)):
        first[i], stop[i] = np.ceil(centre[i] - reach[i]), np.ceil(centre[i] + reach[i])
        for n in range(first[i], stop[i]):
            starts[n % count + 2] += 1
    for n in range(count):
        starts[n + 2] += starts[n + 1]
    crossed, offsets = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for i in range(len(centre)):
        for n in range(first[i], stop[i]):
            slot = starts[n % count + 1]
            crossed[slot], offsets[slot] = i, n - centre[i]
            starts[n % count + 1] += 1
    return starts[:-1], crossed, offsets


@kernel
def _absorbers(
    lines: Array, crossed: Array, impact: Array, table: KernelTable
) -> tuple[Array, Array]:
    """Rows of column, centre and width, and where each crossing's absorbers begin.

    `lines` holds a particle's column for a unit kernel, its centre, thermal width and radius in
    km/s, and the gap between its slices. That gap and the squared `impact` are in radii.
    """
    begins, bins = np.zeros(len(crossed) + 1, np.int64), len(table.column)
    for i in range(len(crossed)):
        each_side = int(np.sqrt(max(1 - impact[i], 0)) / lines[crossed[i], 4])
        begins[i + 1] = begins[i] + 2 * each_side + 1
    out = np.empty((3, begins[-1]), np.float32)
    for i in range(len(crossed)):
        line, entry = lines[crossed[i]], min(int(impact[i] * bins), bins - 1)
        column, centre, width, radius, gap = line[0], line[1], line[2], line[3], line[4]
        middle, total, moment = (begins[i] + begins[i + 1]) // 2, 0.0, 0.0
        for n in range(begins[i], begins[i + 1]):
            along = (n - middle) * gap
            weight = table.density[min(int((impact[i] + along**2) * bins), bins - 1)]
            out[0, n], out[1, n] = weight, centre + along * radius
            total, moment = total + weight, moment + weight * along**2
        # Whatever column and variance the slices miss is made up.
        missing = (table.variance[entry] - moment / total) * radius**2
        for n in range(begins[i], begins[i + 1]):
            out[0, n] *= column * table.column[entry] / total
            out[2, n] = np.sqrt(max(width**2 + 2 * missing, 0))
    return out, begins
