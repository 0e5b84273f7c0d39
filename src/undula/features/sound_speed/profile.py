"""A batch of sound-speed profiles: u(τ), c_s(τ), s(τ) and their maxima."""

from dataclasses import dataclass
from math import ceil, exp
from typing import NamedTuple, Self

import numpy as np

from undula.arrays import Array
from undula.features.sound_speed.process import Curve, depth_at, empty_table, fit, window
from undula.kernels import in_parallel, inlined, kernel

_STEPS_PER_SCALE = 2.5
_MOST_STEPS = 4000
_ROUNDING = 1e-12
_SMALLEST_SHARED_BATCH = 512


class Extremes(NamedTuple):
    """|u|max and |s|max. They are zero where the nodes are `coincident`."""

    u_max: Array
    s_max: Array
    turns_positive: Array
    coincident: Array

    @property
    def perturbative(self) -> Array:
        return ~(self.coincident | self.turns_positive) & (self.u_max < 1) & (self.s_max < 1)


@dataclass(frozen=True)
class Profiles:
    """`times` (−τ in Mpc) and `depths` (−u) are positive, with shape (profiles, nodes).

    `widths` are the correlation lengths l: in ln|τ| if `logarithmic`, or else in Mpc.
    """

    times: Array
    depths: Array
    widths: Array
    logarithmic: bool

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.times[rows], self.depths[rows], self.widths[rows], self.logarithmic)

    def __len__(self) -> int:
        return len(self.widths)

    @property
    def arrays(self) -> tuple[Array, Array, Array, bool]:
        """As the compiled loops take them."""
        times, depths, widths = map(np.ascontiguousarray, (self.times, self.depths, self.widths))
        return times, depths, widths, self.logarithmic

    def u(self, tau: Array) -> Array:
        """1 − 1/c_s², at negative conformal times in Mpc. Shape (profiles, τ)."""
        return -self._depths_and_slopes(tau)[0]

    def sound_speed(self, tau: Array) -> Array:
        """c_s, in units of the speed of light."""
        return (1 - self.u(tau)) ** -0.5

    def s(self, tau: Array) -> Array:
        """The rate of change ċ_s/(H c_s)."""
        depth, slope = self._depths_and_slopes(tau)
        return slope / (2 * (1 + depth))

    def extremes(self) -> Extremes:
        """Found between the nodes too, where close nodes of unequal depth overshoot."""
        found = np.zeros((4, len(self)))
        if len(self) < _SMALLEST_SHARED_BATCH:
            _find_extremes(0, len(self), *self.arrays, found)
        else:
            in_parallel(_find_extremes, len(self), *self.arrays, found)
        return Extremes(found[0], found[1], found[2] > _ROUNDING * found[0], found[3] > 0)

    def support(self) -> Array:
        """The ends in ln|τ| outside which u is negligible, and its finest scale between them."""
        return _find_support(*self.arrays)

    def _depths_and_slopes(self, tau: Array) -> Array:
        return _tabulate(*self.arrays, np.log(-np.asarray(tau, dtype=float)))


@kernel
def _tabulate(times: Array, depths: Array, widths: Array, logarithmic: bool, x: Array) -> Array:
    values, table = np.zeros((2, len(widths), len(x))), empty_table(times.shape[1])
    for point in range(len(widths)):
        curve = Curve(table, widths[point], logarithmic)
        if fit(curve, times, depths, point):
            for i in range(len(x)):
                values[0, point, i], values[1, point, i] = depth_at(curve, x[i], exp(x[i]))
    return values


@kernel
def _find_support(times: Array, depths: Array, widths: Array, logarithmic: bool) -> Array:
    support, table = np.zeros((len(widths), 3)), empty_table(times.shape[1])
    for point in range(len(widths)):
        curve = Curve(table, widths[point], logarithmic)
        if fit(curve, times, depths, point):
            start, end, finest, node = window(curve, 0, 7.0)
            while node < times.shape[1]:
                _, end, scale, node = window(curve, node, 7.0)
                finest = min(finest, scale)
            support[point, 0], support[point, 1], support[point, 2] = start, end, finest
    return support


@kernel
def _find_extremes(
    first: int, stop: int, times: Array, depths: Array, widths: Array, logarithmic: bool, out: Array
) -> None:
    table, scan = empty_table(times.shape[1]), np.empty((2, _MOST_STEPS + 1))
    # A linear profile's tails count too, since they may have the wrong sign.
    reach = 3.5 if logarithmic else 7.5
    for point in range(first, stop):
        curve, node = Curve(table, widths[point], logarithmic), 0
        if not fit(curve, times, depths, point):
            out[3, point], node = 1.0, times.shape[1]
        while node < times.shape[1]:
            start, end, scale, node = window(curve, node, reach)
            steps = min(ceil((end - start) / scale * _STEPS_PER_SCALE), _MOST_STEPS)
            step = (end - start) / steps
            for i in range(steps + 1):
                scan[0, i], scan[1, i] = _depth_and_rate(curve, start + i * step)
                out[2, point] = max(out[2, point], -scan[0, i])
            for row in range(2):
                out[row, point] = _peak(curve, scan, row, start, step, steps, out[row, point])


@inlined
def _depth_and_rate(curve: Curve, x: float) -> tuple[float, float]:
    depth, slope = depth_at(curve, x, 0.0 if curve.logarithmic else exp(x))
    return depth, abs(slope) / (2 * (1 + abs(depth)))


@inlined
def _peak(
    curve: Curve, scan: Array, row: int, start: float, step: float, steps: int, best: float
) -> float:
    """The greater of `best` and the row's maximum, refined by two rounds of parabolas."""
    for i in range(steps + 1):
        best = max(best, scan[row, i])
    for i in range(1, steps):
        left, middle, right = scan[row, i - 1], scan[row, i], scan[row, i + 1]
        if middle > 0.9 * best and left <= middle > right:
            x = start + (i + _vertex(left, middle, right)[0]) * step
            left = _depth_and_rate(curve, x - step / 8)[row]
            middle = _depth_and_rate(curve, x)[row]
            right = _depth_and_rate(curve, x + step / 8)[row]
            best = max(best, _vertex(left, middle, right)[1])
    return best


@inlined
def _vertex(left: float, middle: float, right: float) -> tuple[float, float]:
    """The place, within one step, and the height of a parabola's maximum."""
    slope, bend = (right - left) / 2, max(2 * middle - left - right, 1e-300)
    offset = min(max(slope / bend, -1.0), 1.0)
    return offset, middle + offset * (slope - bend * offset / 2)
