"""A suite of simulations, corrected and ready to train on."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Self

import numpy as np

from undula.arrays import Array
from undula.emulator.inputs import emulable
from undula.features.base import LateFeature
from undula.features.registry import parse_feature
from undula.files import hdf5
from undula.files.checksum import sha256

PILOT_SUITE = Path(__file__).parent / "data" / "dao_pilot_suite.h5"
_FORMAT = ("training set", 1)


@dataclass(frozen=True)
class TrainingSet:
    """S simulations, at Z redshifts, with R mean fluxes and K wavenumbers.

    Attributes
    ----------
    feature, fidelity
        The family that was simulated, and each simulation's fidelity, of which 0 is the best.
    design, bounds
        Each input of the simulations: its S values, and the ends of the design box.
    k_skm
        (Z, K), the box's own modes.
    tau_eff, p1d_kms
        (S, Z, R) and (S, Z, R, K), corrected for resolution, seed and box.
    T0, gamma, u0
        (S, Z).
    residual_covariance
        (Z, K, Z, K), of the relative error that the corrections leave.
    checksum
        Of the file that it was loaded from.
    """

    feature: LateFeature
    fidelity: Array
    design: dict[str, Array]
    bounds: dict[str, tuple[float, float]]
    redshifts: Array
    k_skm: Array
    tau_eff: Array
    p1d_kms: Array
    T0: Array
    gamma: Array
    u0: Array
    residual_covariance: Array
    checksum: str = field(default="", compare=False)

    @property
    def thermal_states(self) -> Array:
        """(S, Z, 3)."""
        return np.stack([self.T0, self.gamma, self.u0], axis=-1)

    @classmethod
    def load(cls, path: Path = PILOT_SUITE) -> Self:
        with hdf5.reading(path, *_FORMAT) as file:
            names = list(file["design"].attrs["names"])
            design = {name: file["design"][name][...] for name in names}
            bounds = {name: tuple(file["design"][name].attrs["bounds"].tolist()) for name in names}
            arrays = {name: file[name][...].astype(float) for name in _ARRAYS}
            feature = emulable(parse_feature(json.loads(file.attrs["feature"])))
        return cls(feature, design=design, bounds=bounds, checksum=sha256(path), **arrays)

    def save(self, path: Path, plan: str = "") -> None:
        """`plan` is the configuration that would repeat the suite."""
        packed = {"compression": "gzip", "shuffle": True, "fletcher32": True}
        with hdf5.writing(path, *_FORMAT) as file:
            file.attrs.update(plan=plan, feature=self.feature.model_dump_json())
            design = file.create_group("design")
            design.attrs["names"] = list(self.design)
            for name, values in self.design.items():
                column = design.create_dataset(name, data=values, **packed)
                column.attrs["bounds"] = self.bounds[name]
            for name in _ARRAYS:
                precision = "f4" if name == "p1d_kms" else "f8"
                file.create_dataset(name, data=getattr(self, name), dtype=precision, **packed)


_ARRAYS = [each.name for each in fields(TrainingSet) if each.type == Array]
