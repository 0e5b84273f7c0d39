"""GIZMO (Hopkins 2015), which exits with status 0 after many of its failures."""

import re
from pathlib import Path

import h5py
import numpy as np

from undula.files import atomic
from undula.simulation.constants import KILOMETRE
from undula.simulation.external import adapter, treecool
from undula.simulation.external.adapter import INITIAL, LOG, OUTPUT, PARAMETERS, Adapter
from undula.simulation.external.initial_particles import (
    DARK_MATTER,
    GAS,
    START,
    UNITS,
    InitialParticles,
)
from undula.simulation.external.launch import log_lines
from undula.simulation.thermal.history import START_ENERGY, START_TEMPERATURE_K

_OUTPUT_TIMES = "output_times.txt"
_NEEDED_OPTIONS = ("BOX_PERIODIC", "COOLING", "GALSF")
# The only option that turns self-shielding off. The weak rates of reionization would otherwise
# be shielded from at the mean density.
_OPTICALLY_THIN = "GALSF_EFFECTIVE_EQS"
# GIZMO forms stars only above Δ = 1000. These put its other threshold below that, and make it
# quick: the first two for a plain build, and the rest for one with the effective equation of state.
_QUICK_STARS = {
    "CritPhysDensity": 1e-6,
    "SfEffPerFreeFall": 1e4,
    "MaxSfrTimescale": 0.05,
    "FactorSN": 0.01,
    "FactorEVP": 1,
    "TempSupernova": 1e5,
    "TempClouds": 10,
    "FactorForSofterEQS": 1,
}


class Gizmo(Adapter):
    title, bytes_per_cell, step_marker = "GIZMO", 2500, "Sync-Point "

    def write_initial_conditions(self, particles: InitialParticles) -> None:
        (self.folder / INITIAL).mkdir(exist_ok=True)
        with h5py.File(self.folder / INITIAL / "particles.hdf5", "w") as file:
            high_word, low_word = np.array(np.divmod(particles.counts, 2**32), np.uint32)
            file.create_group("Header").attrs.update(
                NumPart_ThisFile=particles.counts,
                NumPart_Total=low_word,
                NumPart_Total_HighWord=high_word,
                MassTable=particles.masses,
                Time=START,
                BoxSize=particles.box,
                NumFilesPerSnapshot=1,
                Flag_DoublePrecision=0,
            )
            for kind in (GAS, DARK_MATTER):
                group = file.create_group(f"PartType{kind}")
                group["Coordinates"] = particles.positions(kind)
                group["Velocities"] = particles.velocities(kind) / np.float32(np.sqrt(START))
                group["ParticleIDs"] = particles.identifiers(kind)
            energy = np.full(particles.count, START_ENERGY / KILOMETRE**2, np.float32)
            file["PartType0/InternalEnergy"] = energy

    def prepare(self, stop: float) -> list[str]:
        settings, cosmology = self.settings, self.settings.cosmology
        times = "".join(f"{1 / (1 + z)}\n" for z in settings.redshifts)
        atomic.write_text(self.folder / _OUTPUT_TIMES, times)
        softening = 1e3 * settings.cell_hmpc * adapter.SOFTENING
        # The gas's softening adapts, and this is its least.
        softenings = {
            f"Softening_Type{kind}{limit}": softening / 10 if kind == GAS else softening
            for kind in range(6)
            for limit in ("", "_MaxPhysLimit")
        }
        values = {
            "InitCondFile": f"{INITIAL}/particles",
            "OutputDir": OUTPUT,
            "ICFormat": 3,
            "SnapFormat": 3,
            "OutputListOn": 1,
            "OutputListFilename": _OUTPUT_TIMES,
            "TimeLimitCPU": adapter.NO_TIME_LIMIT,
            "TimeBegin": START,
            "TimeMax": 1 / (1 + stop),
            "MaxSizeTimestep": self.longest_step,
            "MinSizeTimestep": 1e-12,
            "ComovingIntegrationOn": 1,
            "BoxSize": 1e3 * settings.box_hmpc,
            "Omega_Matter": cosmology.Omega_m,
            "Omega_Baryon": cosmology.Omega_b,
            "Omega_Radiation": cosmology.Omega_r,
            "Omega_Lambda": cosmology.Omega_lambda,
            "HubbleParam": cosmology.h,
            "InitGasTemp": START_TEMPERATURE_K,
            "MinGasTemp": adapter.LOWEST_TEMPERATURE_K,
            "DesNumNgb": 32,
        }
        self._write_parameters(values | UNITS | softenings | _QUICK_STARS, " ")
        resumable = (self.folder / OUTPUT / "restartfiles" / "restart.0").exists()
        return [PARAMETERS, "1"] if resumable else [PARAMETERS]

    def snapshots(self) -> list[Path]:
        if not any("Simulation ends." in line for line in log_lines(self.folder / LOG)):
            return []
        output = self.folder / OUTPUT
        return sorted([*output.glob("snapshot_*.hdf5"), *output.glob("snapdir_*")])

    def fault(self, log: str) -> str | None:
        rows = re.search(r"with (\d+) non-zero UVB entries", log)
        if rows and int(rows[1]) != (written := treecool.rows(self.folder)):
            return f"read {rows[1]} of the {written} rows of its UV table"
        if not (listed := re.search(r"compiled with settings:\n\n((?: +\w.*\n)+)\n", log)):
            return None
        options = re.findall(r"^ +(\w+)", listed[1], re.MULTILINE)
        if missing := [name for name in _NEEDED_OPTIONS if name not in options]:
            return f"was built without {' and '.join(missing)}"
        if self.settings.heating.z_rei is not None and _OPTICALLY_THIN not in options:
            return (
                f"was built without {_OPTICALLY_THIN}, so its self-shielding would undo z_rei and "
                "T_rei: add that to Config.sh, or set heating.z_rei to null"
            )
        return None
