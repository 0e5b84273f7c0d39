"""The forest's entry under `probes` in a configuration."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from undula.emulator.flux_emulator import PILOT_EMULATOR, FluxEmulator
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.probes.base import Probe, ProbeOptions
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.measurement import boera2019


class ForestOptions(ProbeOptions):
    """The flux power of Boera et al. 2019.

    Attributes
    ----------
    noise
        Fit an amplitude `a_n` of left-over noise at each redshift.
    k_max_skm
        Leave out the bins centred above this.
    emulator
        A file from a campaign or from `undula emulator train`, in place of the packaged one.
    emulator_error
        "diagonal" ignores that the emulator errs alike in neighbouring bins, as the paper does.
    """

    noise: bool = False
    k_max_skm: float = Field(default=0.2, ge=0.01)
    emulator: Path | None = None
    emulator_error: Literal["correlated", "diagonal"] = "correlated"

    @classmethod
    def build(cls, entries: Sequence[Self], feature: Feature) -> Probe:
        (options,) = entries
        emulator = FluxEmulator.load(options.emulator or PILOT_EMULATOR)
        if feature != emulator.feature:
            raise UndulaError(
                f"{options.name} cannot test {_described(feature)}: its emulator knows only "
                f"{_described(emulator.feature)}, and `undula campaign run` trains others"
            )
        return ForestProbe(
            [part.up_to(options.k_max_skm) for part in boera2019()],
            emulator,
            noise=options.noise,
            correlated_emulator_error=options.emulator_error == "correlated",
        )


def _described(feature: Feature) -> str:
    return f"{feature.model} ({', '.join(parameter.name for parameter in feature.parameters)})"
