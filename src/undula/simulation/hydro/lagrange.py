"""The Lagrangian half of a sweep: faces move with the gas, and pressure does work."""

import numpy as np

from undula.arrays import Array
from undula.kernels import f32, inlined
from undula.simulation.hydro import workspace as w
from undula.simulation.hydro.reconstruction import (
    face_excess,
    keep_weights,
    kept_weights,
    neighbours,
    weights,
)
from undula.simulation.hydro.workspace import get, put, span

ADIABATIC_INDEX = 5 / 3
_LEAST_ENERGY_KEPT = f32(0.1)


@inlined
def sound_speed(energy: float) -> float:
    return np.sqrt(f32(ADIABATIC_INDEX * (ADIABATIC_INDEX - 1)) * energy)


@inlined
def _at_faces(work: Array, row: int, i: int) -> tuple[float, float]:
    """At a cell's lower and upper faces, averaged over what sound reaches in the step."""
    own, weight = get(work, row, i, 0), kept_weights(work, i)
    excess = neighbours(work, row, i, True, own)
    lower, upper = face_excess(excess[::-1], weight, f32(2)), face_excess(excess, weight, f32(2))
    return own + lower, own + upper


@inlined
def _impedance(work: Array, i: int, cells: int, approach: float, dt: float) -> float:
    """Mass crossed by a wave in unit time (Dukowicz 1985), never more than a cell in a step."""
    speed = get(work, w.SOUND_SPEED, i, cells) + f32((ADIABATIC_INDEX + 1) / 4) * approach
    return get(work, w.DENSITY, i, cells) * min(speed, f32(1) / dt)


@inlined
def _solve_riemann(work: Array, i: int, dt: float) -> None:
    u_below, p_below = get(work, w.UPPER_VELOCITY, i, 0), get(work, w.UPPER_PRESSURE, i, 0)
    u_above, p_above = get(work, w.LOWER_VELOCITY, i, 1), get(work, w.LOWER_PRESSURE, i, 1)
    approach = u_below - u_above
    z_below = _impedance(work, i, 0, max(approach, f32(0)), dt)
    z_above = _impedance(work, i, 1, max(approach, f32(0)), dt)
    kick = (z_above * approach - (p_below - p_above)) / (z_below + z_above)
    put(work, w.FACE_VELOCITY, i, min(max(u_below - kick, f32(-1) / dt), f32(1) / dt))
    put(work, w.FACE_PRESSURE, i, max(p_below + z_below * kick, f32(0)))


@inlined
def _push(work: Array, i: int, dt: float) -> None:
    """Work is reckoned in the cell's own frame: that conserves energy without cancellation."""
    p_lower, p_upper = get(work, w.FACE_PRESSURE, i, -1), get(work, w.FACE_PRESSURE, i, 0)
    u_lower, u_upper = get(work, w.FACE_VELOCITY, i, -1), get(work, w.FACE_VELOCITY, i, 0)
    velocity, energy = get(work, w.ALONG, i, 0), get(work, w.ENERGY, i, 0)
    dt_per_mass = dt / get(work, w.DENSITY, i, 0)
    gain = (p_lower - p_upper) * dt_per_mass
    frame = velocity + f32(0.5) * gain
    heat = (p_lower * (u_lower - frame) - p_upper * (u_upper - frame)) * dt_per_mass
    put(work, w.ALONG, i, velocity + gain)
    put(work, w.ENERGY, i, max(energy + heat, _LEAST_ENERGY_KEPT * energy))


@inlined
def lagrangian_step(work: Array, cells: int, dt: float) -> None:
    for i in span(cells, w.GHOSTS):
        energy = get(work, w.ENERGY, i, 0)
        put(work, w.PRESSURE, i, f32(ADIABATIC_INDEX - 1) * get(work, w.DENSITY, i, 0) * energy)
        put(work, w.SOUND_SPEED, i, sound_speed(energy))
        keep_weights(work, i, weights(min(sound_speed(energy) * dt, f32(1))), f32(1))
    for i in span(cells, 6):
        lower, upper = _at_faces(work, w.ALONG, i)
        put(work, w.LOWER_VELOCITY, i, lower)
        put(work, w.UPPER_VELOCITY, i, upper)
    for i in span(cells, 6):
        lower, upper = _at_faces(work, w.PRESSURE, i)
        put(work, w.LOWER_PRESSURE, i, max(lower, f32(0)))
        put(work, w.UPPER_PRESSURE, i, max(upper, f32(0)))
    for i in span(cells, 5):
        _solve_riemann(work, i, dt)
    for i in span(cells, 4):
        _push(work, i, dt)
