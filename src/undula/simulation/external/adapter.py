"""What undula must know about a code in order to run it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

from undula.files import atomic
from undula.simulation.external.initial_particles import InitialParticles
from undula.simulation.settings import Settings
from undula.simulation.thermal.history import ThermalHistory

# The code runs in its folder and is given only these names, so no path of the user's can be
# too long for it, or be split at a space.
PARAMETERS, LOG, INITIAL, OUTPUT = "parameters.txt", "log.txt", "initial", "output"

LOWEST_TEMPERATURE_K = 5
SOFTENING = 1 / 30  # of the particles' spacing
NO_TIME_LIMIT = 1e9
# In ln a. The codes look up the UV rates once a step, and reionization takes only 0.12.
_LONGEST_STEP = 0.012


class Adapter(ABC):
    title: ClassVar[str]
    bytes_per_cell: ClassVar[float]
    step_marker: ClassVar[str]
    """What the log says once for each time step."""

    def __init__(self, settings: Settings, history: ThermalHistory, folder: Path) -> None:
        assert settings.code is not None
        self.settings, self.code = settings, settings.code
        self.history, self.folder = history, folder
        self.longest_step = min(settings.longest_step, _LONGEST_STEP)

    @classmethod
    def bytes_per_machine(cls, cells: int, machines: int) -> float:
        return 4e8 + cls.bytes_per_cell * cells**3 / machines

    @abstractmethod
    def write_initial_conditions(self, particles: InitialParticles) -> None: ...

    def stops(self) -> list[float]:
        """The code is launched once for each of these redshifts, and runs until then."""
        return [self.settings.redshifts[-1]]

    @abstractmethod
    def prepare(self, stop: float) -> list[str]:
        """Write the parameters, and return the arguments that start or resume the run."""

    @abstractmethod
    def snapshots(self) -> list[Path]:
        """Those that the code has finished writing, oldest first."""

    def fault(self, log: str) -> str | None:
        """What the opening of the log shows to be wrong, although the code would run on."""
        return None

    def _write_parameters(self, values: Mapping[str, object], separator: str) -> None:
        # A whole number has no decimal point, for those that the codes read as integers.
        lines = (
            f"{name}{separator}{str(value).removesuffix('.0')}\n"
            for name, value in {**values, **self.code.resources}.items()
        )
        atomic.write_text(self.folder / PARAMETERS, "".join(lines))
