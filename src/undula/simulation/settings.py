"""Everything that decides a simulation's result."""

import hashlib
import json
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from undula.arrays import Array
from undula.cosmology.background import Cosmology
from undula.features.registry import feature_with_values
from undula.options import Options
from undula.simulation.external.options import ExternalCode
from undula.simulation.hydro.workspace import MAX_CELLS
from undula.simulation.thermal.ultraviolet import Heating


class Settings(Options):
    """`feature` holds a model's name, options and parameter values. Null is ΛCDM.

    `code` names an external code. Null is the built-in simulator.
    """

    cells: int = Field(128, ge=16, le=MAX_CELLS, multiple_of=16)
    box_hmpc: float = Field(10.0, ge=0.25, le=200)
    seed: int = Field(0, ge=0, lt=2**63)
    feature: dict[str, Any] | None = None
    cosmology: Cosmology = Cosmology()
    heating: Heating = Heating()
    star_formation: bool = True
    redshifts: tuple[float, ...] = Field((5.0, 4.6, 4.2), min_length=1)
    sightlines: int = Field(32000, ge=16, le=250_000)
    axis: Literal["x", "y", "z"] = "x"
    longest_step: float = Field(0.1, ge=1e-3, le=0.1, description="in ln a")
    courant: float = Field(0.9, ge=0.05, le=0.9)
    code: ExternalCode | None = None

    @field_validator("redshifts")
    @classmethod
    def _in_order_of_time(cls, redshifts: tuple[float, ...]) -> tuple[float, ...]:
        if not all(2 <= z <= 6 for z in redshifts):
            raise ValueError("the forest is simulated from z = 6 to 2")
        return tuple(sorted(set(redshifts), reverse=True))

    @model_validator(mode="after")
    def _check_feature(self) -> Self:
        if self.feature is not None:
            feature_with_values(self.feature)
        return self

    @model_validator(mode="after")
    def _check_code(self) -> Self:
        """A key that the code would ignore must not label its result."""
        name = self.code and self.code.name
        if name and self.courant != type(self).model_fields["courant"].default:
            raise ValueError(f"{name} cannot honour courant, which is the grid's: leave it out")
        if name == "gizmo" and self.heating.H_S:
            raise ValueError("gizmo cannot honour heating.H_S: it must be 0, or use mp-gadget")
        if name == "gizmo" and not self.star_formation:
            raise ValueError("gizmo cannot honour star_formation: false, since it is compiled in")
        if name == "gizmo" and self.cells**3 >= 2**31:
            raise ValueError("gizmo reads under 2³¹ particles from one file: cells is at most 1280")
        return self

    def with_(self, **changes: Any) -> Self:
        """A validated copy with some keys changed."""
        return self.parse(self.model_dump() | changes)

    @property
    def key(self) -> str:
        """The same for any two settings that describe the same simulation."""
        physics = self.model_dump(exclude={"code"})
        if self.code:
            physics["code"] = self.code.name
        if files := self.checksums():
            physics["files"] = files
        text = json.dumps(physics, sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def checksums(self) -> dict[str, str]:
        """Of the files that decide the feature."""
        return feature_with_values(self.feature)[0].checksums() if self.feature else {}

    def box_kms(self, z: float) -> float:
        return self.box_hmpc * self.cosmology.kms_per_hmpc(z)

    @property
    def cell_hmpc(self) -> float:
        return self.box_hmpc / self.cells

    @property
    def velocity_unit_kms(self) -> float:
        """A cell in a Hubble time. The peculiar velocity is the code's, times this, over a."""
        return 100 * self.cell_hmpc

    def amplitude_ratio(self, k_hmpc: Array) -> Array:
        """The square root of the linear power over ΛCDM's."""
        if self.feature is None:
            return np.ones_like(k_hmpc)
        feature, point = feature_with_values(self.feature)
        return np.sqrt(feature.power_ratio(k_hmpc, point, self.cosmology.h)[0])
