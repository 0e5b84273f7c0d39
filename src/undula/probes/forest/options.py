"""The forest's entry under `probes` in a configuration."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from undula.emulator.flux_emulator import PILOT_EMULATOR, FluxEmulator
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.dao import DarkAcousticOscillations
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
        A file from `undula emulator train`, in place of the packaged one.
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
        _refuse_unknown_feature(feature, options.name)
        return ForestProbe(
            [part.up_to(options.k_max_skm) for part in boera2019()],
            FluxEmulator.load(options.emulator or PILOT_EMULATOR),
            noise=options.noise,
            correlated_emulator_error=options.emulator_error == "correlated",
        )


def _refuse_unknown_feature(feature: Feature, probe: str) -> None:
    if not isinstance(feature, DarkAcousticOscillations):
        raise UndulaError(f"{probe} cannot test {feature.model}: its emulator knows only dao")
    if feature.free_damping:
        raise UndulaError(
            f"{probe} cannot test a free k_damp: its emulator was trained with k_damp = 10 k_peak"
        )
