"""The time step: kick, heat, drift."""

from collections.abc import Iterator

import numpy as np

from undula.errors import UndulaError
from undula.simulation import star_formation
from undula.simulation.clock import Clock
from undula.simulation.gravity.mesh import Mesh
from undula.simulation.gravity.particles import kick_and_drift
from undula.simulation.hydro import sweeps
from undula.simulation.hydro.extremes import plane_extremes
from undula.simulation.hydro.lagrange import ADIABATIC_INDEX
from undula.simulation.settings import Settings
from undula.simulation.state import State
from undula.simulation.thermal import tables
from undula.simulation.thermal.history import ThermalHistory

_MASS_TOLERANCE = 1e-4
_SHORTEST_STEP = 1e-5  # in ln a
# The few fastest cells, around haloes, do not hold up the box: their pencils take substeps.
_MOST_SUBSTEPS, _STEP_DESPITE_HALOES = 6, 0.045  # in ln a, at a Courant number of one
_DARK_AGES_END = 15.0
_FIELDS = ("density", "x velocity", "y velocity", "z velocity", "thermal energy")


class Evolution:
    """Advances `state` in place. Without a `history`, the gas is adiabatic."""

    def __init__(self, settings: Settings, state: State, history: ThermalHistory | None) -> None:
        self.settings, self.state, self._history = settings, state, history
        self._clock = Clock(settings.cosmology)
        self._mesh = Mesh(settings.cells)
        self._measure()

    def steps_to(self, z: float) -> Iterator[State]:
        """Yield the state after each step. At the last, nothing is owed."""
        a_end = 1 / (1 + z)
        while self.state.a < a_end:
            self._step(self._next_scale_factor(a_end))
            if self.state.a == a_end:
                self._settle()
            yield self.state

    def _next_scale_factor(self, a_end: float) -> float:
        a = self.state.a
        sound = np.sqrt(ADIABATIC_INDEX * (ADIABATIC_INDEX - 1) * self._extremes[4].max())
        speed = float(max(self._extremes[1:4].max(), sound))
        crossing = float(
            self.settings.courant * a**2 * self.settings.cosmology.expansion(a) / speed
        )
        if crossing < _SHORTEST_STEP:
            kms = speed * self.settings.velocity_unit_kms / a
            raise self._failure(f"gas at {kms:.3g} km/s has stalled the time step")
        # The coming kick speeds a growing mode up as a^1.5, and a step takes a^-0.5 as long.
        crossing /= 1 + min(crossing, 0.1)
        despite_haloes = min(
            _MOST_SUBSTEPS * crossing, _STEP_DESPITE_HALOES * self.settings.courant
        )
        # Until the gas is heated, little happens but linear growth, which any step follows.
        limit = self.settings.longest_step * (2 if self.state.z > _DARK_AGES_END else 1)
        longest = min(max(crossing, despite_haloes), limit)
        steps_left = np.ceil(np.log(a_end / a) / longest)
        return a_end if steps_left <= 1 else float(a * (a_end / a) ** (1 / steps_left))

    def _step(self, a_next: float) -> None:
        state, leap = self.state, self._clock.leap(self.state.a, a_next)
        z_middle = (state.a * a_next) ** -0.5 - 1
        self._kick_and_drift_particles(state.owed_kick + leap.opening_kick, leap.time)
        self._heat(z_middle)
        if self.settings.star_formation:
            planes = np.flatnonzero(self._extremes[0] > star_formation.OVERDENSITY)
            star_formation.form_stars(state, self.settings, planes, z_middle, leap.time)
        sweeps.advance(state.gas, leap.time, (2, 1, 0) if state.steps % 2 else (0, 1, 2))
        state.a, state.owed_kick, state.steps = a_next, leap.closing_kick, state.steps + 1
        self._measure()

    def _settle(self) -> None:
        self._kick_and_drift_particles(self.state.owed_kick, 0)
        self.state.owed_kick = 0
        self._heat(self.state.z)
        self._measure()

    def _kick_and_drift_particles(self, kick: float, time: float) -> None:
        """Gas gets the same kick. Its drift is the hydrodynamics."""
        state, share = self.state, self.settings.cosmology.baryon_fraction
        mass = self._mesh.solve(state.gas[0], share, state.positions, 1 - share)
        if not abs(mass - 1) < _MASS_TOLERANCE:
            raise self._failure(f"mass is not conserved: {mass:.6g} of it is in the box")
        self._mesh.kick_gas(state.gas[1:4], kick)
        kick_and_drift(state.positions, state.velocities, self._mesh.acceleration, kick, time)

    def _heat(self, z: float) -> None:
        state = self.state
        if self._history and (table := tables.heated(self._history, state.heated_to, z)):
            table.replace_energy(state.gas[0], state.gas[4], self.settings.velocity_unit_kms**2)
        state.heated_to = z

    def _measure(self) -> None:
        self._extremes = plane_extremes(self.state.gas)
        for field, plane in np.argwhere(~np.isfinite(self._extremes))[:1]:
            raise self._failure(f"the gas's {_FIELDS[field]} is not finite in plane x = {plane}")

    def _failure(self, cause: str) -> UndulaError:
        return UndulaError(f"step {self.state.steps}, z = {self.state.z:.3f}: {cause}")
