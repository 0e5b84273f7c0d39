"""The Eulerian half of a sweep: the gas that has moved past each face changes cell."""

from undula.arrays import Array
from undula.kernels import f32, inlined
from undula.simulation.hydro import workspace as w
from undula.simulation.hydro.reconstruction import (
    face_excess,
    keep_weights,
    kept_weights,
    minmod,
    neighbours,
    product,
    steepness,
    upwind,
    weights,
)
from undula.simulation.hydro.workspace import get, put, span

_TINY = f32(1e-20)
_LEAST_KEPT = f32(0.1)
# In a shock, both the Mach number of approach and the relative jump in pressure exceed this.
_SHOCK_STRENGTH = f32(0.25)


@inlined
def _swept_fraction(work: Array, i: int, dt: float) -> float:
    """The part of the upwind cell that crosses face `i`, signed as its velocity."""
    u0 = get(work, w.FACE_VELOCITY, i, 0)
    below, above = get(work, w.FACE_VELOCITY, i, -1), get(work, w.FACE_VELOCITY, i, 1)
    far_below, far_above = get(work, w.FACE_VELOCITY, i, -2), get(work, w.FACE_VELOCITY, i, 2)
    upward = u0 > 0
    behind, far_behind = (below, far_below) if upward else (above, far_above)
    width = max(f32(1) + (u0 - behind) * (dt if upward else -dt), _TINY)
    fraction = min(abs(u0) * dt / width, f32(1))
    # Velocity is a parabola across the cell; a straight line would let bulk flow matter.
    curvature = minmod(below + above - f32(2) * u0, far_behind + u0 - f32(2) * behind)
    shift = f32(0.5) * curvature * (dt if upward else -dt) / width
    fraction *= f32(1) - (f32(1) - fraction) * min(max(shift, f32(-1)), f32(1))
    return fraction if upward else -fraction


@inlined
def _outflow(work: Array, row: int, i: int, upward: bool) -> float:
    """What the cell that feeds face `i` loses through both of its faces."""
    below, above = get(work, row, i, -1), get(work, row, i, 1)
    return abs(get(work, row, i, 0)) + max(-below if upward else above, f32(0))


@inlined
def _mass_flux(work: Array, i: int) -> None:
    swept = get(work, w.FACE_SWEPT, i, 0)
    upward, weight = swept > 0, weights(abs(swept))
    own = upwind(work, w.DENSITY, i, upward, 0)
    lost = min(_outflow(work, w.FACE_SWEPT, i, upward), f32(0.999))
    excess = neighbours(work, w.DENSITY, i, upward, own)
    density = own + face_excess(excess, weight, steepness(abs(swept)))
    # Neither the part that leaves nor the part that stays may be nearly empty.
    densest = own * (_LEAST_KEPT + (f32(1) - _LEAST_KEPT) / max(lost, f32(0.1)))
    density = min(max(density, _LEAST_KEPT * own), densest)
    put(work, w.MASS_FLUX, i, swept * density)
    by_mass = product(weight, neighbours(work, w.DENSITY, i, upward, f32(0)))
    keep_weights(work, i, by_mass, f32(1) / density)


@inlined
def _carried_steepness(work: Array, i: int) -> float:
    upward = get(work, w.FACE_SWEPT, i, 0) > 0
    lost = _outflow(work, w.MASS_FLUX, i, upward) / upwind(work, w.DENSITY, i, upward, 0)
    return steepness(min(lost, f32(1)))


@inlined
def _carry(work: Array, row: int, cells: int, positive: bool) -> None:
    """Means by mass, of differences from the upwind cell, so a uniform velocity stays uniform."""
    for i in span(cells, 1):
        upward, steep = get(work, w.FACE_SWEPT, i, 0) > 0, get(work, w.STEEPNESS, i, 0)
        own = upwind(work, row, i, upward, 0)
        excess = neighbours(work, row, i, upward, own)
        mean = own + face_excess(excess, kept_weights(work, i), steep)
        if positive:
            largest = own * (f32(1) + (f32(1) - _LEAST_KEPT) * steep)
            mean = min(max(mean, _LEAST_KEPT * own), largest)
        put(work, w.CARRIED + row, i, mean)


@inlined
def _mix(work: Array, row: int, i: int, lower: float, upper: float) -> float:
    """Mix in the shares of mass that enter by each face. Returns half the variance lost."""
    own = get(work, row, i, 0)
    from_below = get(work, w.CARRIED + row, i, -1) - own
    from_above = get(work, w.CARRIED + row, i, 0) - own
    change = lower * from_below + upper * from_above
    put(work, row, i, own + change)
    spread = lower * from_below * from_below + upper * from_above * from_above
    return f32(0.5) * (spread - change * change)


@inlined
def _shock_weight(work: Array, i: int) -> float:
    approach = get(work, w.FACE_VELOCITY, i, -2) - get(work, w.FACE_VELOCITY, i, 1)
    mach = approach / get(work, w.SOUND_SPEED, i, 0)
    below, above = get(work, w.PRESSURE, i, -1), get(work, w.PRESSURE, i, 1)
    jump = abs(above - below) / min(above, below)
    return min(max(min(mach, jump) / _SHOCK_STRENGTH - f32(1), f32(0)), f32(1))


@inlined
def _update(work: Array, i: int) -> None:
    gain_lower, gain_upper = get(work, w.MASS_FLUX, i, -1), -get(work, w.MASS_FLUX, i, 0)
    before = get(work, w.DENSITY, i, 0)
    density = max(before + (gain_lower + gain_upper), f32(1e-4) * before)
    put(work, w.DENSITY, i, density)
    lower, upper = gain_lower / density, gain_upper / density
    kinetic = _mix(work, w.ALONG, i, lower, upper)
    kinetic += _mix(work, w.ACROSS_1, i, lower, upper) + _mix(work, w.ACROSS_2, i, lower, upper)
    floor = f32(0.01) * get(work, w.ENERGY, i, 0)
    _mix(work, w.ENERGY, i, lower, upper)
    # In a shock the kinetic energy lost by mixing is heat. Elsewhere it is truncation error.
    energy = max(get(work, w.ENERGY, i, 0), floor)
    put(work, w.ENERGY, i, max(energy + _shock_weight(work, i) * kinetic, f32(0.5) * energy))


@inlined
def remap(work: Array, cells: int, dt: float) -> None:
    for i in span(cells, 3):
        put(work, w.FACE_SWEPT, i, _swept_fraction(work, i, dt))
    for i in span(cells, 2):
        _mass_flux(work, i)
    for i in span(cells, 1):
        put(work, w.STEEPNESS, i, _carried_steepness(work, i))
    _carry(work, w.ALONG, cells, False)
    _carry(work, w.ACROSS_1, cells, False)
    _carry(work, w.ACROSS_2, cells, False)
    _carry(work, w.ENERGY, cells, True)
    for i in span(cells, 0):
        _update(work, i)
