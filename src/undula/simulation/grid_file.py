"""Snapshots in yt's Grid Data Format: HDF5, in proper cgs units."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from undula.arrays import Array
from undula.files import hdf5
from undula.simulation import constants
from undula.simulation.snapshot import Snapshot
from undula.simulation.thermal.equilibrium import MASS_PER_HYDROGEN, mean_hydrogen_density

_FORMAT = ("snapshot", 1)


def write_snapshot(path: Path, snapshot: Snapshot) -> None:
    n = snapshot.settings.cells
    with hdf5.writing(path, *_FORMAT) as file:
        file.attrs["settings"] = snapshot.settings.model_dump_json()
        file.create_group("gridded_data_format").attrs.update(
            format_version=1.0, data_software="undula"
        )
        file.create_group("simulation_parameters").attrs.update(_parameters(snapshot))
        file.create_group("particle_types")
        file["grid_dimensions"], file["grid_left_index"] = [[n] * 3], [[0] * 3]
        file["grid_level"], file["grid_parent_id"], file["grid_particle_count"] = [0], [-1], [[0]]
        for name, unit in (("length", "cm"), ("mass", "g"), ("time", "s")):
            file.create_dataset(f"dataset_units/{name}_unit", data=1.0).attrs["unit"] = unit
        for name, (unit, convert) in _fields(snapshot).items():
            file.create_group(f"field_types/{name}").attrs.update(
                field_name=name, field_units=np.bytes_(unit), staggering=0
            )
            values = file.create_dataset(f"data/grid_0000000000/{name}", (n, n, n), np.float32)
            values.attrs["units"] = unit
            for x in range(n):
                values[x] = convert(snapshot.gas[:, x])


def _fields(snapshot: Snapshot) -> dict[str, tuple[str, Callable[[Array], Array]]]:
    density = mean_hydrogen_density(snapshot.settings.cosmology, snapshot.z) * MASS_PER_HYDROGEN

    def velocity(row: int) -> tuple[str, Callable[[Array], Array]]:
        return "cm/s", lambda gas: snapshot.peculiar_velocity_kms(gas[row]) * constants.KILOMETRE

    return {
        "density": ("g/cm**3", lambda gas: gas[0] * density),
        **{f"velocity_{axis}": velocity(1 + i) for i, axis in enumerate("xyz")},
        "temperature": ("K", lambda gas: snapshot.temperature_k(gas[0], gas[4])),
        "H_p0_number_density": ("cm**-3", lambda gas: snapshot.neutral_hydrogen_per_cm3(*gas[::4])),
    }


def _parameters(snapshot: Snapshot) -> dict[str, object]:
    settings, cosmology = snapshot.settings, snapshot.settings.cosmology
    side_cm = settings.box_hmpc / cosmology.h / (1 + snapshot.z) * constants.MEGAPARSEC
    ln_a = np.linspace(-15, -np.log1p(snapshot.z), 4000)
    hubble = constants.HUBBLE_100 * cosmology.h * cosmology.expansion(np.exp(ln_a))
    return {
        "refine_by": 2,
        "dimensionality": 3,
        "domain_dimensions": [settings.cells] * 3,
        "domain_left_edge": [0.0] * 3,
        "domain_right_edge": [side_cm] * 3,
        "boundary_conditions": [0] * 6,
        "num_ghost_zones": 0,
        "field_ordering": 0,
        "current_time": np.trapezoid(1 / hubble, ln_a),
        "unique_identifier": f"{settings.key}-{snapshot.z}",
        "cosmological_simulation": 1,
        "current_redshift": snapshot.z,
        "omega_matter": cosmology.Omega_m,
        "omega_lambda": cosmology.Omega_lambda,
        "hubble_constant": cosmology.h,
    }
