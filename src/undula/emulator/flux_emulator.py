"""The trained emulator of the flux power, and its file."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from undula.arrays import Array, Points, count
from undula.emulator.domain import Domain
from undula.emulator.inputs import Encoding
from undula.emulator.process import Process
from undula.emulator.shapes import ShapeDomain, bands_of
from undula.errors import UndulaError
from undula.features.base import Feature, LateFeature
from undula.features.registry import parse_feature
from undula.files import hdf5

DAO_EMULATOR = Path(__file__).parent / "data" / "dao_emulator.h5"
ANY_SHAPE_EMULATOR = Path(__file__).parent / "data" / "any_shape_emulator.h5"
_FORMAT = ("flux emulator", 2)


@dataclass(frozen=True)
class FluxEmulator:
    """A process and a training range for each redshift.

    Attributes
    ----------
    k_skm
        Shape (z, k): the simulations' own modes.
    shapes
        The linear ratios that it has learned, unless it takes one model's parameters.
    error_covariance
        Shape (z, k, z, k). Times two standard deviations from `Process.predict`, it is the
        covariance of the emulator's error in ln P, as cross-validation measured it.
    residual_covariance
        Shape (z, k, z, k): the fractional error of the simulations themselves.
    provenance
        The feature, the training set's checksum and size, and the recipe.
    """

    redshifts: Array
    k_skm: Array
    processes: tuple[Process, ...]
    domains: tuple[Domain, ...]
    error_covariance: Array
    residual_covariance: Array
    provenance: dict[str, Any]
    shapes: ShapeDomain | None = None

    @property
    def feature(self) -> LateFeature | None:
        return self.processes[0].encoding.feature

    def feature_inputs(
        self, feature: Feature | None, points: Points, *, plain: bool = False
    ) -> dict[str, Array]:
        """What the processes take of a feature, or with `plain` of ΛCDM in its place."""
        if self.feature:
            own = {each.name: points[each.name] for each in self.feature.parameters}
            return own | {"f": np.zeros(count(points))} if plain else own
        assert self.shapes
        if plain or not feature:
            return {"bands": np.zeros((count(points), self.shapes.bands.shape[1]))}
        bands = bands_of(feature, points)
        self.shapes.check(bands, feature, points)
        return {"bands": bands}

    def predict(
        self, z: float, points: Points, feature: Feature | None = None
    ) -> tuple[Array, Array]:
        """The flux power and its standard deviation in km/s, each of shape (points, k).

        `points` holds the feature's parameters, n_s, A_s, xi, T0, gamma_gas, u0 and tau_eff.
        An any-shape emulator takes the `feature` too, and without one gives ΛCDM.
        """
        if feature and self.feature not in (None, feature):
            raise UndulaError(f"this emulator knows only {self.feature!r}, and not {feature!r}")
        i = self.index(z)
        self.domains[i].check(points, f"at z = {z}")
        points = {**points, **self.feature_inputs(feature, points)}
        log_power, deviation = self.processes[i].predict(points)
        power = np.exp(log_power)
        return power, power * np.outer(deviation, np.diag(self.error_covariance[i, :, i]) ** 0.5)

    def index(self, z: float) -> int:
        matches = np.flatnonzero(np.isclose(self.redshifts, z))
        if not matches.size:
            raise UndulaError(f"the emulator has no z = {z}, only {self.redshifts.tolist()}")
        return int(matches[0])

    @property
    def checksum(self) -> str:
        """Of the content, so that it does not depend on the HDF5 library."""
        digest = hashlib.sha256(json.dumps(self.provenance, sort_keys=True).encode())
        for name, array in sorted(self._arrays().items()):
            digest.update(name.encode() + np.ascontiguousarray(array, dtype="<f8").tobytes())
        return digest.hexdigest()

    def save(self, path: Path) -> None:
        with hdf5.writing(path, *_FORMAT) as file:
            file.attrs.update(checksum=self.checksum, provenance=json.dumps(self.provenance))
            file.update(self._arrays())

    @classmethod
    def load(cls, path: str | Path = DAO_EMULATOR) -> Self:
        with hdf5.reading(Path(path), *_FORMAT) as file:
            content, header = _read_group(file), dict(file.attrs)
        try:
            emulator = cls._assemble(content, json.loads(header["provenance"]))
            if emulator.checksum == header["checksum"]:
                return emulator
        except (KeyError, TypeError, ValueError):
            pass
        raise UndulaError(f"{path} is damaged: its content does not match its checksum")

    @classmethod
    def _assemble(cls, content: dict[str, Any], provenance: dict[str, Any]) -> Self:
        feature: Any = provenance["feature"] and parse_feature(provenance["feature"])
        if "shapes" in content:
            content["shapes"] = ShapeDomain(**content["shapes"])
        for process in content["processes"].values():
            process["encoding"] = Encoding(feature, **process["encoding"])
        for name, kind in (("processes", Process), ("domains", Domain)):
            content[name] = tuple(kind(**content[name][str(i)]) for i in range(len(content[name])))
        return cls(**content, provenance=provenance)

    def _arrays(self) -> dict[str, Array]:
        content = asdict(self)
        for name in ("provenance", *(() if self.shapes else ("shapes",))):
            del content[name]
        for process in content["processes"]:
            del process["encoding"]["feature"]
        return _flatten(content, "")


def _flatten(tree: Any, path: str) -> dict[str, Array]:
    if not isinstance(tree, Mapping | tuple):
        return {path: tree}
    branches = tree.items() if isinstance(tree, Mapping) else enumerate(tree)
    return {k: v for name, part in branches for k, v in _flatten(part, f"{path}/{name}").items()}


def _read_group(group: h5py.Group) -> dict[str, Any]:
    return {
        name: _read_group(item) if isinstance(item, h5py.Group) else item[()]
        for name, item in group.items()
    }
