"""One run of an external code in its folder, from initial conditions to verified snapshots."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import BinaryIO

from undula.errors import MachineError, UndulaError
from undula.files import atomic
from undula.files.output import read_json
from undula.simulation.external import launch
from undula.simulation.external.adapter import INITIAL, LOG, OUTPUT, Adapter
from undula.simulation.external.gizmo import Gizmo
from undula.simulation.external.initial_particles import InitialParticles
from undula.simulation.external.mp_gadget import MPGadget
from undula.simulation.external.snapshot import ParticleSnapshot
from undula.simulation.external.treecool import write_treecool

ADAPTERS: dict[str, type[Adapter]] = {"gizmo": Gizmo, "mp-gadget": MPGadget}
_NOTES, _NOTES_FORMAT = "run.json", 1
_SAME_REDSHIFT, _SAME_BOX = 1e-4, 1e-3


class _WrongPhysics(Exception):
    """The code is running, but not the simulation that was asked for."""


class Run:
    """A folder that was left half done is taken up where the code itself can resume."""

    def __init__(self, code: Adapter) -> None:
        self._code, self._settings, self._folder = code, code.settings, code.folder

    def finish(self, report: Callable[[float], None]) -> list[ParticleSnapshot]:
        """A snapshot for each redshift. `report` is told the redshift as the code goes."""
        resumed = self._has_begun()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with launch.claimed_log(self._folder / LOG) as log:
                self._write_inputs()
                for stop in self._code.stops():
                    if self._snapshot_at(stop) is None:
                        self._launch(stop, log, report)
                # Nobody was watching a program that outlived the command which started it.
                self._inspect(launch.excerpts(self._folder / LOG)[0])
                return [self._verified(z) for z in self._settings.redshifts]
        except _WrongPhysics as fault:
            # Nothing that such a run wrote may be resumed from.
            if resumed:
                aside = (self._folder / OUTPUT).rename(mkdtemp(".rejected", OUTPUT, self._folder))
                (self._folder / OUTPUT).mkdir()
                raise self.failure(f"{fault}. Its earlier output is kept as {aside.name}") from None
            shutil.rmtree(self._folder / OUTPUT, ignore_errors=True)
            (self._folder / _NOTES).unlink()
            raise self.failure(str(fault)) from None
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno else error
            raise MachineError(f"cannot work in {self._folder}: {cause}") from error

    @property
    def cpu_seconds(self) -> float:
        """Of the code's processes on this machine."""
        return read_json(self._folder / _NOTES, _NOTES_FORMAT)["cpu_seconds"]

    @property
    def steps(self) -> int:
        return sum(self._code.step_marker in line for line in launch.log_lines(self._folder / LOG))

    def failure(self, cause: str) -> UndulaError:
        return UndulaError(f"{self._code.title} {cause} (see {self._folder / LOG})")

    def _has_begun(self) -> bool:
        return any(self._folder.glob(f"{OUTPUT}/*"))

    def _write_inputs(self) -> None:
        notes, begun = self._folder / _NOTES, self._has_begun()
        key = read_json(notes, _NOTES_FORMAT)["key"] if notes.exists() else None
        if key != self._settings.key and (key or begun):
            raise UndulaError(f"{self._folder} holds another simulation: move or delete it")
        if not (key and (begun or (self._folder / INITIAL).exists())):
            # The notes are written last, and so vouch for the rest.
            notes.unlink(missing_ok=True)
            os.truncate(self._folder / LOG, 0)
            self._code.write_initial_conditions(InitialParticles(self._settings))
            write_treecool(self._folder, self._code.history, self._settings.redshifts[-1])
            (self._folder / OUTPUT).mkdir(exist_ok=True)
            self._note(cpu_seconds=0)

    def _note(self, cpu_seconds: float) -> None:
        notes = {"key": self._settings.key, "cpu_seconds": cpu_seconds}
        atomic.write_json(self._folder / _NOTES, {"format_version": _NOTES_FORMAT} | notes)

    def _inspect(self, opening: str) -> None:
        if fault := self._code.fault(opening):
            raise _WrongPhysics(fault)

    def _launch(self, stop: float, log: BinaryIO, report: Callable[[float], None]) -> None:
        def watch(opening: str, end: str) -> None:
            self._inspect(opening)
            for z in re.findall(r"Redshift: (\d+\.?\d*),", end)[-1:]:
                report(float(z))

        words = [*launch.command(self._code.code), *self._code.prepare(stop)]
        before = _children_cpu_seconds()
        status, cause = launch.run(words, log, watch)
        self._note(self.cpu_seconds + _children_cpu_seconds() - before)
        if status != 0:
            ending = f"was killed by signal {-status}" if status < 0 else f"exited with {status}"
            raise self.failure(f"{ending}: {cause}")
        if self._snapshot_at(stop) is None:
            raise self.failure(f"exited with 0, but did not reach z = {stop:g}: {cause}")

    def _snapshot_at(self, z: float) -> ParticleSnapshot | None:
        newest_first = map(ParticleSnapshot, reversed(self._code.snapshots()))
        return next((each for each in newest_first if abs(each.z - z) < _SAME_REDSHIFT), None)

    def _verified(self, z: float) -> ParticleSnapshot:
        if (snapshot := self._snapshot_at(z)) is None:
            raise self.failure(f"wrote no snapshot at z = {z:g}")
        expected = self._settings.box_kms(z)
        if abs(snapshot.box_kms / expected - 1) > _SAME_BOX:
            raise self.failure(
                f"ran another box or cosmology: at z = {z:g} its side is "
                f"{snapshot.box_kms:.5g} km/s, not {expected:.5g}"
            )
        return snapshot


def discard(folder: Path, *, keep_snapshots: bool) -> None:
    """Free the disk. The log, the parameters and the UV table stay."""
    for name in (INITIAL, f"{OUTPUT}/restartfiles" if keep_snapshots else OUTPUT):
        shutil.rmtree(folder / name, ignore_errors=True)


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
