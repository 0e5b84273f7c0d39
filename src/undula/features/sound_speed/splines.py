"""ΔP/P as a short sum of fixed functions, by projecting sin(2kτ) onto quintic splines in τ.

The projection's error is the product of what the splines miss of u(τ) and what they miss of
sin(2kτ). So a grid need resolve only one of the two, and a ladder of grids describes a dip of any
width and time by about thirty coefficients.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, exp, inf, log, sqrt

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import solveh_banded
from scipy.special import ndtr

from undula.arrays import Array, Points
from undula.features.primordial import Coefficients
from undula.features.sound_speed.nodes import Nodes
from undula.features.sound_speed.process import Curve, deepest, depth_at, empty_table, fit, window
from undula.kernels import inlined, kernel

_FINEST_MPC = 4.0
_CELL_OVER_SCALE = 0.6
_SHALLOW = 0.03
_FADE_RADIANS = 0.8
_LARGEST_GROWTH = 0.1  # Cells that grew faster would fade a sine out within one period.
_REACH = 5.0
_DEGREE = 5
_MARGIN = 8
_SAMPLES_PER_CELL = 3
_MOST_STEPS = 20_000

# The columns of a ladder. A grid's cells are hypot(START, GROWTH·t) long, and in the linear
# parameterization a second, nearly even set is added. CELL is their size in the process's own
# coordinate.
_EVEN, _START, _GROWTH, _CELL, _END, _FIRST, _SIZE = range(7)
_GROWTH_OF_EVEN_CELLS = 0.002


@dataclass(frozen=True)
class SplineExpansion:
    nodes: Nodes

    @property
    def name(self) -> str:
        return f"sound-speed-{self.nodes.name}-v4"

    def basis(self, k_mpc: Array) -> list[Array]:
        return [_projected_sines(self._ladder, level, k_mpc) for level in range(len(self._ladder))]

    def coefficients(self, points: Points, stretch: Array | float = 1.0) -> Coefficients:
        times, depths, widths, logarithmic = self.nodes.profiles(points).arrays
        if np.ndim(stretch) or stretch != 1:
            times = times * np.reshape(stretch, (-1, 1))
            widths = widths if logarithmic else widths * stretch
        return Coefficients(*_project(times, depths, widths, logarithmic, self._ladder))

    @cached_property
    def _ladder(self) -> Array:
        """From the coarsest grid to the finest."""
        narrowest, widest = 10 ** np.array(self.nodes.log10_widths)
        earliest = 1.05 * 10 ** self.nodes.log10_times[1]
        finest = _CELL_OVER_SCALE * narrowest if self.nodes.logarithmic else _FINEST_MPC
        coarsest = min(
            _CELL_OVER_SCALE * widest, _LARGEST_GROWTH if self.nodes.logarithmic else inf
        )
        cells = finest * 2.0 ** np.arange(int(np.log2(coarsest / finest)), -1, -1)
        ladder = np.zeros((len(cells), 7))
        ladder[:, _CELL] = cells
        if self.nodes.logarithmic:
            # An overshoot sends a wide profile to a fine grid, but seldom by more than this.
            ladder[:, _END] = earliest * np.exp(_REACH * np.minimum(widest, 60 * cells))
            ladder[:, _GROWTH] = cells
        else:
            ladder[:, _END] = earliest + _REACH * widest
            ladder[:, _EVEN], ladder[:, _GROWTH] = cells, 0.25
        # A very late dip reaches k > 0.4/Mpc, where lensing sees it if it is deep, and so wide.
        start = np.maximum(10 ** self.nodes.log10_times[0] / 4, 0.05 / ladder[:, _GROWTH])
        ladder[:, _START] = np.minimum(start, _FINEST_MPC)
        for level, grid in enumerate(ladder):
            grid[_FIRST] = ladder[:level, _SIZE].sum()
            grid[_SIZE] = ceil(_cell_numbers(ladder, level, grid[[_END]])[0, 0]) + _MARGIN
        return ladder


def _projected_sines(ladder: Array, level: int, k_mpc: Array) -> Array:
    """The least-squares spline coefficients of k sin(2kt), with shape (splines, k)."""
    size = int(ladder[level, _SIZE])
    far = ladder[level, _END] * np.exp(2 * _MARGIN * ladder[level, _GROWTH])
    t = np.sinh(np.linspace(-np.arcsinh(far), np.arcsinh(far), 200_000))
    even = (np.arange((size - _DEGREE) * _SAMPLES_PER_CELL) + 0.5) / _SAMPLES_PER_CELL
    t = np.interp(even, _cell_numbers(ladder, level, t)[0], t)
    cells, density = _cell_numbers(ladder, level, t)
    # Far beyond the grid's Nyquist frequency a sine could only alias, so it is faded out.
    fade = ndtr((2 * np.pi - np.outer(1 / density, 2 * k_mpc)) / _FADE_RADIANS)
    sines = np.sin(np.outer(t, 2 * k_mpc).astype(np.float32)) * fade
    design = BSpline.design_matrix(cells, np.arange(-_DEGREE, size + 1.0), _DEGREE)
    normal = design.T @ design
    bands = [np.pad(normal.diagonal(offset), (0, offset)) for offset in range(_DEGREE + 1)]
    return solveh_banded(np.array(bands), design.T @ sines, lower=True) * k_mpc


@inlined
def _cell_number(ladder: Array, level: int, t: float) -> tuple[float, float]:
    """The grid's coordinate at t, and its cells per Mpc there."""
    number, density = _growing_cells(abs(t), ladder[level, _START], ladder[level, _GROWTH])
    if ladder[level, _EVEN] > 0:
        more = _growing_cells(abs(t), ladder[level, _EVEN], _GROWTH_OF_EVEN_CELLS)
        number, density = number + more[0], density + more[1]
    return _MARGIN + (number if t > 0 else -number), density


@inlined
def _growing_cells(t: float, first_mpc: float, growth: float) -> tuple[float, float]:
    z = growth * t / first_mpc
    root = sqrt(1 + z * z)
    return log(z + root) / growth, 1 / (first_mpc * root)


@kernel
def _cell_numbers(ladder: Array, level: int, t: Array) -> Array:
    numbers = np.empty((2, len(t)))
    for i in range(len(t)):
        numbers[0, i], numbers[1, i] = _cell_number(ladder, level, t[i])
    return numbers


@kernel
def _project(
    times: Array, depths: Array, widths: Array, logarithmic: bool, ladder: Array
) -> tuple[Array, Array, Array]:
    """∫ depth(t) B(t) dt for each spline B that a profile touches."""
    count, nodes = times.shape
    runs, covered = np.zeros((count, nodes, 3), np.int64), np.zeros(count, np.bool_)
    room = int(ladder[-1, _SIZE]) + nodes * (_DEGREE + 2)
    values, sums, table = np.empty(count * room, np.float32), np.empty(room), empty_table(nodes)
    used = 0
    for point in range(count):
        curve = Curve(table, widths[point], logarithmic)
        level = _choose_level(curve, ladder) if fit(curve, times, depths, point) else -1
        covered[point], node = level >= 0, 0
        while covered[point] and node < nodes:
            start, end, scale, following = window(curve, node, _REACH)
            first, size = _deposit(curve, ladder, level, start, end, scale, sums)
            for i in range(size):
                values[used + i] = sums[i]
            runs[point, node, 0] = int(ladder[level, _FIRST]) + first
            runs[point, node, 1], runs[point, node, 2] = size, used
            used, node = used + size, following
    return runs, values[:used], covered


@inlined
def _choose_level(curve: Curve, ladder: Array) -> int:
    """The coarsest grid that resolves the curve, or else the finest. −1 if it is too short."""
    finest, end, node = curve.width, 0.0, 0
    while node < curve.table.shape[1]:
        start, end, scale, node = window(curve, node, _REACH)
        if end - start > _MOST_STEPS * scale:
            return -1
        finest = min(finest, scale) if curve.logarithmic else finest
    # The error grows as the depth times a high power of the cell.
    cell = _CELL_OVER_SCALE * finest * (_SHALLOW / max(deepest(curve), _SHALLOW)) ** (1 / 6)
    level = 0
    while level + 1 < len(ladder) and ladder[level, _CELL] > cell:
        level += 1
    return level if exp(end) <= ladder[level, _END] else -1


@inlined
def _deposit(
    curve: Curve, ladder: Array, level: int, start: float, end: float, scale: float, sums: Array
) -> tuple[int, int]:
    """Integrate over one window by the midpoint rule in ln t. Returns its run of splines."""
    last, density = _cell_number(ladder, level, exp(end))
    first = int(_cell_number(ladder, level, exp(start))[0])
    size = int(last) - first + _DEGREE + 1
    steps = ceil((end - start) * max(1.5 / scale, 2 * density * exp(end)))
    step = (end - start) / steps
    t, ratio = exp(start + step / 2), exp(step)
    for i in range(size):
        sums[i] = 0.0
    for i in range(steps):
        weight = depth_at(curve, start + (i + 0.5) * step, t)[0] * t * step / 120
        position = _cell_number(ladder, level, t)[0] - first
        cell = int(position)
        right = position - cell
        for offset, share in enumerate(_quintic(1 - right)):
            sums[cell + offset] += weight * share
        for offset, share in enumerate(_quintic(right)):
            sums[cell + _DEGREE - offset] += weight * share
        t *= ratio
    return first, size


@inlined
def _quintic(z: float) -> tuple[float, float, float]:
    """120 times the three rising pieces of the uniform quintic B-spline."""
    fifth = z * z * z * z * z
    second = 1 + z * (5 + z * (10 + z * (10 + 5 * z))) - 5 * fifth
    return fifth, second, 26 + z * (50 + z * (20 - z * (20 + 20 * z))) + 10 * fifth
