"""A suite of simulations, corrected and ready to train on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from undula.arrays import Array, point_at, select
from undula.emulator.shapes import K_HMPC, K_IN_BOX_HMPC
from undula.errors import UndulaError
from undula.features.base import LateFeature
from undula.features.registry import parse_feature
from undula.files import hdf5
from undula.files.checksum import sha256

PACKAGED_SUITE = Path(__file__).parent / "data" / "suite.h5"
MAIN_REDSHIFTS = (5.0, 4.6, 4.2)
"""Those of Boera et al. 2019, which every campaign simulates."""

_KIND, _FORMAT = "training set", 2
_BY_REDSHIFT = ("tau_eff", "p1d_kms", "T0", "gamma", "u0")
_BY_SIMULATION = ("fidelity", "family", "linear_ratio", *_BY_REDSHIFT)
_KEPT_BITS = np.uint32(0xFFFFF800)  # a part in 8000, which halves the file


@dataclass(frozen=True)
class TrainingSet:
    """S simulations, at Z redshifts, with R mean fluxes and K wavenumbers.

    Attributes
    ----------
    feature
        The campaign's model, if it can be emulated by its parameters.
    families, family
        Names of kinds of spectra, of which the campaign's comes first, and each simulation's index.
    features
        Each simulation's model with its values, as in its settings.
    fidelity
        Each simulation's, of which 0 is the best.
    design, bounds
        Each input: its S values, which are NaN in another model, and the ends of the design box.
    linear_ratio
        (S, `shapes.K_HMPC`): the linear power over ΛCDM's, at the box's nearest mode.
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

    feature: LateFeature | None
    families: tuple[str, ...]
    family: Array
    features: Sequence[dict[str, Any] | None]
    fidelity: Array
    design: dict[str, Array]
    bounds: dict[str, tuple[float, float]]
    linear_ratio: Array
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

    def only(self, simulations: Array) -> Self:
        """Those that a mask picks."""
        arrays: dict[str, Any] = {name: getattr(self, name)[simulations] for name in _BY_SIMULATION}
        features = [self.features[i] for i in np.flatnonzero(simulations).tolist()]
        return replace(self, design=select(self.design, simulations), features=features, **arrays)

    def at(self, redshifts: Sequence[float]) -> Self:
        if missing := set(redshifts) - set(self.redshifts):
            raise UndulaError(f"the suite has no z = {min(missing)}")
        kept = [list(self.redshifts).index(z) for z in redshifts]
        arrays: dict[str, Any] = {name: getattr(self, name)[:, kept] for name in _BY_REDSHIFT}
        arrays |= {"redshifts": self.redshifts[kept], "k_skm": self.k_skm[kept]}
        arrays["residual_covariance"] = self.residual_covariance[kept][:, :, kept]
        return replace(self, **arrays)

    @classmethod
    def load(cls, path: Path = PACKAGED_SUITE) -> Self:
        with hdf5.reading(path, _KIND, _FORMAT) as file:
            names = list(file["design"].attrs["names"])
            design = {name: file["design"][name][...] for name in names}
            bounds = {name: tuple(file["design"][name].attrs["bounds"].tolist()) for name in names}
            content = {name: file[name][...].astype(float) for name in _ARRAYS if name in file}
            model = json.loads(file.attrs["feature"])
            feature: Any = model and parse_feature(model)
            if file.attrs["format_version"] == 1:
                content |= one_family(feature, design)
            else:
                content["families"] = tuple(file.attrs["families"])
                content["features"] = json.loads(file["features"][...].tobytes())
        return cls(feature, design=design, bounds=bounds, checksum=sha256(path), **content)

    def save(self, path: Path, plan: str = "") -> None:
        """`plan` is the configuration that would repeat the suite."""
        packed = {"compression": "gzip", "shuffle": True, "fletcher32": True}
        with hdf5.writing(path, _KIND, _FORMAT) as file:
            feature = self.feature.model_dump_json() if self.feature else "null"
            file.attrs.update(plan=plan, feature=feature, families=self.families)
            design = file.create_group("design")
            design.attrs["names"] = list(self.design)
            for name, values in self.design.items():
                column = design.create_dataset(name, data=values, **packed)
                column.attrs["bounds"] = self.bounds[name]
            arrays = {name: getattr(self, name) for name in _ARRAYS} | {"k_hmpc": K_HMPC}
            arrays["features"] = np.frombuffer(json.dumps(list(self.features)).encode(), np.uint8)
            for name in ("p1d_kms", "linear_ratio"):
                arrays[name] = _rounded(arrays[name])
            for name, values in arrays.items():
                file.create_dataset(name, data=values, **packed)


def one_family(feature: LateFeature, design: dict[str, Array]) -> dict[str, Any]:
    """The fields that describe the spectra, if all are of one model."""
    own = {each.name: design[each.name] for each in feature.parameters}
    ratio = feature.power_ratio(K_IN_BOX_HMPC, own)
    return {
        "families": (feature.name,),
        "family": np.zeros(len(ratio)),
        "features": [feature.model_dump() | point_at(own, i) for i in range(len(ratio))],
        "linear_ratio": ratio,
    }


def _rounded(values: Array) -> Array:
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + (~_KEPT_BITS >> 1)) & _KEPT_BITS).view(np.float32)


_ARRAYS = [each.name for each in fields(TrainingSet) if each.type == Array]
