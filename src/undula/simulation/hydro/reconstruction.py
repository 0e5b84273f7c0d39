"""The mean of a quantity over the part of a cell that is next to a face.

Seventh order in space and time, within the monotonicity-preserving bounds of Suresh & Huynh
1997, in the one-step form of Daru & Tenaud 2004.
"""

from typing import TypeAlias

from undula.arrays import Array
from undula.kernels import f32, inlined
from undula.simulation.hydro.workspace import WEIGHTS, get, put

Six: TypeAlias = tuple[float, float, float, float, float, float]
"""Values for the cells 3, 2 and 1 behind a cell, then 1, 2 and 3 ahead, towards the face."""

_MAX_STEEPNESS = f32(4)


@inlined
def upwind(work: Array, row: int, i: int, upward: bool, ahead: int) -> float:
    """The value `ahead` cells downstream of the cell that feeds face `i`."""
    below, above = get(work, row, i, ahead), get(work, row, i, 1 - ahead)
    return below if upward else above


@inlined
def neighbours(work: Array, row: int, i: int, upward: bool, less: float) -> Six:
    """The neighbours of the cell that feeds face `i`, each minus `less`."""
    return (
        upwind(work, row, i, upward, -3) - less,
        upwind(work, row, i, upward, -2) - less,
        upwind(work, row, i, upward, -1) - less,
        upwind(work, row, i, upward, 1) - less,
        upwind(work, row, i, upward, 2) - less,
        upwind(work, row, i, upward, 3) - less,
    )


@inlined
def weights(fraction: float) -> Six:
    """What each neighbour's excess over a cell adds to the mean of its last `fraction`.

    These are Newton's forward differences of the running integral, regrouped by cell.
    """
    c1 = (f32(1) - fraction) * f32(1 / 2)
    c2 = c1 * (f32(-1) - fraction) * f32(1 / 3)
    c3 = c2 * (f32(2) - fraction) * f32(1 / 4)
    c4 = c3 * (f32(-2) - fraction) * f32(1 / 5)
    c5 = c4 * (f32(3) - fraction) * f32(1 / 6)
    c6 = c5 * (f32(-3) - fraction) * f32(1 / 7)
    return (
        c6,
        c4 - c5 - f32(6) * c6,
        c2 - c3 - f32(4) * c4 + f32(5) * c5 + f32(15) * c6,
        c1 + c2 - f32(3) * c3 - f32(4) * c4 + f32(10) * c5 + f32(15) * c6,
        c3 + c4 - f32(5) * c5 - f32(6) * c6,
        c5 + c6,
    )


@inlined
def product(a: Six, b: Six) -> Six:
    return (a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3], a[4] * b[4], a[5] * b[5])


@inlined
def keep_weights(work: Array, i: int, weight: Six, factor: float) -> None:
    """Several fields share these. A loop for each field then fits in the registers."""
    put(work, WEIGHTS, i, factor * weight[0])
    put(work, WEIGHTS + 1, i, factor * weight[1])
    put(work, WEIGHTS + 2, i, factor * weight[2])
    put(work, WEIGHTS + 3, i, factor * weight[3])
    put(work, WEIGHTS + 4, i, factor * weight[4])
    put(work, WEIGHTS + 5, i, factor * weight[5])


@inlined
def kept_weights(work: Array, i: int) -> Six:
    return (
        get(work, WEIGHTS, i, 0),
        get(work, WEIGHTS + 1, i, 0),
        get(work, WEIGHTS + 2, i, 0),
        get(work, WEIGHTS + 3, i, 0),
        get(work, WEIGHTS + 4, i, 0),
        get(work, WEIGHTS + 5, i, 0),
    )


@inlined
def minmod(a: float, b: float) -> float:
    """Whichever is nearer to zero, or zero if their signs differ."""
    return max(min(a, b), min(max(a, b), f32(0)))


@inlined
def _face_curvature(a: float, b: float) -> float:
    """The minmod of a, b, 4a − b and 4b − a, in half the operations."""
    low, high = min(a, b), max(a, b)
    return max(min(low, f32(4) * low - high), min(max(high, f32(4) * high - low), f32(0)))


@inlined
def steepness(fraction: float) -> float:
    """How far the slope behind may be extrapolated, if what stays is to make no new extremum."""
    return min((f32(1) - fraction) / max(fraction, f32(0.1)), _MAX_STEEPNESS)


@inlined
def face_excess(excess: Six, weight: Six, steep: float) -> float:
    """The mean next to the face, minus the cell's own, from the neighbours' excess over it."""
    terms = product(excess, weight)
    smooth = terms[0] + terms[1] + terms[2] + terms[3] + terms[4] + terms[5]
    _, far_behind, behind, ahead, far_ahead, _ = excess
    curvature = behind + ahead
    curvature_ahead = _face_curvature(curvature, far_ahead - f32(2) * ahead)
    curvature_behind = _face_curvature(curvature, far_behind - f32(2) * behind)
    midway = f32(0.5) * (ahead - curvature_ahead)
    extrapolated = -steep * behind
    curved = f32(0.5) * (extrapolated + steep * curvature_behind)
    lowest = min(f32(0), max(min(ahead, midway), min(extrapolated, curved)))
    highest = max(f32(0), min(max(ahead, midway), max(extrapolated, curved)))
    return min(max(smooth, lowest), highest)
