"""MP-Gadget (Feng et al. 2018), with its quick star formation."""

from pathlib import Path

import numpy as np

from undula.simulation import star_formation
from undula.simulation.constants import HYDROGEN_FRACTION
from undula.simulation.external import adapter, bigfile, treecool
from undula.simulation.external.adapter import INITIAL, OUTPUT, PARAMETERS, Adapter
from undula.simulation.external.initial_particles import (
    DARK_MATTER,
    GAS,
    START,
    UNITS,
    InitialParticles,
)
from undula.simulation.external.launch import log_lines
from undula.simulation.thermal.history import START_TEMPERATURE_K

_SWITCHED_OFF = (
    *("SelfShieldingOn", "DensityIndependentSphOn", "SnapshotWithFOF", "BlackHoleOn"),
    *("MetalReturnOn", "WindOn", "MassiveNuLinRespOn", "OutputPotential", "FOFSaveParticles"),
)
_RESTART_SECONDS = 4 * 3600


class MPGadget(Adapter):
    title, bytes_per_cell, step_marker = "MP-Gadget", 3500, "Begin Step "

    def write_initial_conditions(self, particles: InitialParticles) -> None:
        header = {
            "TotNumPart": particles.counts,
            "MassTable": particles.masses,
            "BoxSize": particles.box,
            "Time": START,
            "UsePeculiarVelocity": np.int32(1),
            # Radiation then counts towards flatness.
            "class_radiation_convention": np.int32(1),
        }
        bigfile.write_attributes(self.folder / INITIAL / "Header", header | UNITS)
        for kind in (GAS, DARK_MATTER):
            group = self.folder / INITIAL / str(kind)
            bigfile.write_block(group / "Position", particles.positions(kind))
            bigfile.write_block(group / "Velocity", particles.velocities(kind))
            bigfile.write_block(group / "ID", particles.identifiers(kind))

    def stops(self) -> list[float]:
        """Its Δ^H_S would scale the heat of reionization too, so it is restarted after that."""
        last = self.settings.redshifts[-1]
        needed = self.settings.heating.H_S and last < self._slope_starts < np.inf
        return [self._slope_starts, last] if needed else [last]

    @property
    def _slope_starts(self) -> float:
        """A step after reionization, since it does not heat the gas in the last before a stop."""
        return round(float((1 + self.history.reionized_at) * np.exp(-self.longest_step) - 1), 3)

    def prepare(self, stop: float) -> list[str]:
        settings, cosmology = self.settings, self.settings.cosmology
        outputs = sorted({z for z in (*settings.redshifts, stop) if z >= stop}, reverse=True)
        slope = settings.heating.H_S if stop < self._slope_starts else 0
        values = {
            "InitCondFile": INITIAL,
            "OutputDir": OUTPUT,
            "OutputList": ",".join(str(1 / (1 + z)) for z in outputs),
            "TimeMax": 1 / (1 + stop),
            "TimeLimitCPU": adapter.NO_TIME_LIMIT,
            "AutoSnapshotTime": _RESTART_SECONDS,
            # It would take 60% of each machine.
            "MaxMemSizePerNode": self.bytes_per_machine(settings.cells, self.code.machines)
            // 2**20,
            "Omega0": cosmology.Omega_m,
            "OmegaBaryon": cosmology.Omega_b,
            "OmegaLambda": cosmology.Omega_lambda,
            "Omega_ur": cosmology.Omega_r - cosmology.model_copy(update={"xi": 0}).Omega_r,
            "HubbleParam": cosmology.h,
            "Nmesh": 3 * settings.cells,
            "GravitySoftening": adapter.SOFTENING,
            "MaxSizeTimestep": self.longest_step,
            "DensityKernelType": "cubic",
            "InitGasTemp": START_TEMPERATURE_K,
            "MinGasTemp": adapter.LOWEST_TEMPERATURE_K,
            "CoolingOn": 1,
            "TreeCoolFile": treecool.NAME,
            "HeliumHeatOn": 1,
            "HeliumHeatExp": slope,
            # It takes the whole density for hydrogen's, and so raises Δ / X to that power.
            "HeliumHeatAmp": HYDROGEN_FRACTION**slope,
            "HeliumHeatThresh": 1e30,
            "StarformationOn": int(settings.star_formation),
            "QuickLymanAlphaProbability": 1,
            "QuickLymanAlphaTempThresh": star_formation.TEMPERATURE_K,
            "CritOverDensity": star_formation.OVERDENSITY,
        }
        self._write_parameters(values | dict.fromkeys(_SWITCHED_OFF, 0), " = ")
        return [PARAMETERS, "1"] if self.snapshots() else [PARAMETERS]

    def snapshots(self) -> list[Path]:
        listed = log_lines(self.folder / OUTPUT / "Snapshots.txt")
        return [self.folder / OUTPUT / f"PART_{line.split()[0]}" for line in listed if line.strip()]
