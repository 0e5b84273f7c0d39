"""One box of gas, written as each code would write it. The units are spelled out here anew."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest

from undula.simulation.external import bigfile

KPC, MASS_UNIT = 3.085678e21, 1.989e43


class Box:
    """A lattice with one wave, in Gadget's units, at T = 9000 K Δ^½."""

    h, omega_m, omega_b, z, size = 0.7, 0.3, 0.05, 4.2, 2000.0

    def __init__(self):
        self.a = a = 1 / (1 + self.z)
        lattice = (np.indices((12, 12, 12)).reshape(3, -1).T + 0.3) / 12
        phase = 2 * np.pi * (lattice @ [1, 1, 0] + np.arange(12**3) % 12 / 144)
        overdensity = np.exp(0.9 * np.cos(phase) - 0.35)
        mean = self.omega_b * 2.7755e-8
        self.temperature = 9000 * np.sqrt(overdensity)
        self.peculiar_kms = 25 * np.sin(phase)[:, None] * [1, 0.5, -1]
        self.hubble_kms_per_hkpc = 0.1 * np.sqrt(self.omega_m / a**3 + 1 - self.omega_m)
        mu = 4 / (1 + 3 * 0.76 + 4 * 0.76 * 1.08)
        self.gas = {
            "Coordinates": (lattice - 0.06 * np.sin(phase)[:, None] * [1, 1, 0]) % 1 * self.size,
            "Velocities": self.peculiar_kms / np.sqrt(a),
            "Masses": np.full(len(lattice), mean * (self.size / 12) ** 3),
            "Density": mean * overdensity,
            "SmoothingLength": 2 * self.size / 12 / np.cbrt(overdensity),
            "InternalEnergy": 1.5 * self.temperature * 1.380649e-16 / (mu * 1.672622e-24) / 1e10,
            "ElectronAbundance": np.full(len(lattice), 1.08),
            "NeutralHydrogenAbundance": 3e-5 * overdensity**0.65,
        }
        self.header = {
            "BoxSize": self.size,
            "Time": a,
            "Redshift": self.z,
            "MassTable": np.zeros(6),
            "NumPart_Total": np.array([len(lattice), 0, 0, 0, 0, 0], np.uint32),
            "NumFilesPerSnapshot": 1,
        }
        self.cosmology = {
            "HubbleParam": self.h,
            "Omega0": self.omega_m,
            "OmegaLambda": 1 - self.omega_m,
            "OmegaBaryon": self.omega_b,
        }
        self.units = {
            "UnitLength_in_cm": KPC,
            "UnitMass_in_g": MASS_UNIT,
            "UnitVelocity_in_cm_per_s": 1e5,
        }

    def gadget(self, path):
        return self._write(path, self.gas, Header=self.header | self.cosmology | self.units)

    def gadget_in_parts(self, path):
        """The second part holds no gas."""
        path.mkdir()
        header = self.header | self.cosmology | self.units | {"NumFilesPerSnapshot": 3}
        for part, rows in enumerate([slice(700), slice(0), slice(700, None)]):
            gas = {name: x[rows] for name, x in self.gas.items() if part != 1}
            self._write(path / f"snap.v2_007.{part}.hdf5", gas, Header=header)
        return path

    def gadget_2(self, path):
        """One mass for all the gas, and no Ω_b."""
        header = self.header | self.cosmology | self.units
        header["MassTable"] = [self.gas["Masses"][0], 0, 0, 0, 0, 0]
        del header["OmegaBaryon"]
        gas = {name: x for name, x in self.gas.items() if name != "Masses"}
        return self._write(path, gas, Header=header)

    def gadget_4(self, path):
        """In Mpc and 10¹⁰ solar masses, without h."""
        length = 1e-3 / self.h
        scales = {"Coordinates": length, "SmoothingLength": length, "Masses": 1 / self.h}
        scales["Density"] = 1 / self.h / length**3
        parameters = self.cosmology | self.units | {"UnitLength_in_cm": 1e3 * KPC}
        return self._write(
            path,
            {name: x * scales.get(name, 1) for name, x in self.gas.items()},
            Header=self.header | {"BoxSize": self.size * length, "Git_commit": np.bytes_("a1")},
            Parameters=parameters | {"HubbleParam": 1.0, "Hubble": 100 * self.h},
            Config={"COOLING": np.bytes_("")},
        )

    def gizmo(self, path):
        own = {
            "HubbleParam": self.h,
            "Omega_Matter": self.omega_m,
            "Omega_Lambda": 1 - self.omega_m,
            "Omega_Baryon": self.omega_b,
            "UnitLength_In_CGS": KPC / self.h,
            "UnitMass_In_CGS": MASS_UNIT / self.h,
            "UnitVelocity_In_CGS": 1e5,
            "Kernel_Function_ID": 3,
        }
        return self._write(path, self.gas, Header=self.header | own)

    def swift(self, path):
        length, gamma, gas = 1e-3 / self.h, 1.825742, self.gas
        fields = {
            "Coordinates": gas["Coordinates"] * length,
            "Velocities": self.peculiar_kms,
            "Masses": gas["Masses"] / self.h,
            "Densities": gas["Density"] / self.h / length**3,
            "SmoothingLengths": gas["SmoothingLength"] * length / gamma,
            "InternalEnergies": gas["InternalEnergy"] * self.a**2,
            "Temperatures": self.temperature,
            "AtomicHydrogenMasses": 0.76 * gas["NeutralHydrogenAbundance"] * gas["Masses"] / self.h,
        }
        own = {"Code": np.bytes_("SWIFT"), "BoxSize": [self.size * length] * 3, "Time": [0.0015]}
        return self._write(
            path,
            fields,
            Header=self.header | own | {"Scale-factor": [self.a]},
            Units={
                "Unit length in cgs (U_L)": [1e3 * KPC],
                "Unit mass in cgs (U_M)": [MASS_UNIT],
                "Unit time in cgs (U_t)": [1e3 * KPC / 1e5],
            },
            Cosmology={
                "h": [self.h],
                "Omega_b": [self.omega_b],
                "H [internal units]": [self.hubble_kms_per_hkpc / length],
                "Cosmological run": [1],
            },
            HydroScheme={
                "Kernel function": np.bytes_("Cubic spline (M4)"),
                "Kernel gamma": [gamma],
            },
        )

    def mp_gadget(self, path, *, peculiar=False):
        scale = 1 if peculiar else self.a
        own = {
            "TotNumPart": self.header["NumPart_Total"].astype(np.uint64),
            "UsePeculiarVelocity": np.int32(peculiar),
            "RSDFactor": 1 / (self.a * self.hubble_kms_per_hkpc * scale),
            "DensityKernel": np.int32(1),
        }
        header = {name: self.header[name] for name in ("BoxSize", "Time", "MassTable")}
        bigfile.write_attributes(path / "Header", header | self.cosmology | self.units | own)
        names = {"Coordinates": "Position", "Velocities": "Velocity", "Masses": "Mass"}
        names["NeutralHydrogenAbundance"] = "NeutralHydrogenFraction"
        for name, values in (self.gas | {"Velocities": self.peculiar_kms * scale}).items():
            bigfile.write_block(path / "0" / names.get(name, name), values.astype("f4", order="C"))
        return path

    def mp_gadget_peculiar(self, path):
        return self.mp_gadget(path, peculiar=True)

    @staticmethod
    def _write(path, gas, **groups):
        with h5py.File(path, "w") as file:
            for name, attributes in groups.items():
                file.create_group(name).attrs.update(attributes)
            for name, values in gas.items():
                file[f"PartType0/{name}"] = values.astype(np.float32)
        return path


@pytest.fixture
def box():
    return Box()


@pytest.fixture(scope="session")
def peer_run():
    folder = Path(os.environ.get("UNDULA_DATA", "data")).parent / "reference" / "peer_run"
    if not folder.is_dir():
        pytest.skip("needs reference/peer_run, beside the folder that UNDULA_DATA names")
    return folder
