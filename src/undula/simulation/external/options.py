"""Which external code runs a simulation, and how it is started."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from undula.options import Options
from undula.registry import unknown

_Word = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]

# The codes' own parameters for memory, files and restarts. None of them changes the physics.
_RESOURCES = {
    "gizmo": (
        *("MaxMemSize", "BufferSize", "PartAllocFactor", "CpuTimeBetRestartFile"),
        *("NumFilesPerSnapshot", "NumFilesWrittenInParallel"),
    ),
    "mp-gadget": (
        *("MaxMemSizePerNode", "PartAllocFactor", "TopNodeAllocFactor", "ImportBufferBoost"),
        *("AutoSnapshotTime", "NumWriters"),
    ),
}


class ExternalCode(Options):
    """`launcher` goes before the executable, word for word, and spreads it over `machines`.

    Only `name` changes the physics.
    """

    name: Literal["gizmo", "mp-gadget"]
    executable: str = Field(min_length=1)
    launcher: tuple[_Word, ...] = ()
    machines: int = Field(1, ge=1)
    resources: dict[str, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)

    def __hash__(self) -> int:
        """Pydantic's own would fail on `resources`."""
        return hash((self.name, self.executable, self.launcher))

    @model_validator(mode="after")
    def _only_resources(self) -> Self:
        for key in self.resources:
            if key not in _RESOURCES[self.name]:
                raise ValueError(str(unknown("resource", key, _RESOURCES[self.name])))
        return self
