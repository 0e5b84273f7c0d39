"""The forest's entries under `probes` in a configuration."""

from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from undula.emulator.flux_emulator import ANY_SHAPE_EMULATOR, DAO_EMULATOR, FluxEmulator
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.dao import DarkAcousticOscillations
from undula.files.checksum import sha256
from undula.probes.base import Probe, ProbeOptions
from undula.probes.forest import patchy, surveys
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.measurement import Measurement
from undula.probes.forest.own_data import read_measurement

# These surveys reach lower redshifts and larger scales than the packaged simulations.
_LOWEST = {"karacayli2022": (4.0, 0.007), "irsic2017": (4.0, 0.007)}
_PACKAGED = {Path("dao"): DAO_EMULATOR, Path("any-shape"): ANY_SHAPE_EMULATOR}
_LAST_BINS_SKM = 0.14
_BOERA_MISFIT = (
    "Above 0.14 s/km the data of Boera et al. have more power than ΛCDM's best fit, which pushes "
    "u0 down to the edge of the simulations. That weakens some limits and tightens others: check "
    "a bound with noise: true, and with k_max_skm: 0.1."
)
_MISFITS = {
    "boera2019": "With these data, unrelated models that suppress small scales fit somewhat better "
    "than ΛCDM. That weakens limits on suppression, and is no evidence for any one of them.",
    "irsic2017": "ΛCDM fits these data only with hotter gas than the default priors on T0 and "
    "gamma expect, so a cut-off fits better. Widen those priors before reading anything into that.",
}


class ForestOptions(ProbeOptions):
    """A measurement of the flux power.

    Attributes
    ----------
    noise
        Fit an amplitude `a_n` of left-over noise at each redshift, for Boera et al.
    patchy
        Correct for patchy reionization, and fit the redshift `z_R` of its end.
    k_min_skm, k_max_skm, z_min, z_max
        Leave out the bins centred beyond these.
    emulator
        A file from a campaign or from `undula emulator train`, or "dao" or "any-shape".
    emulator_error
        "diagonal" ignores that the emulator errs alike in neighbouring bins, as the paper does.
    file, covariance, columns
        A user's table, its covariance, and its columns' names if its headings will not do.
    note
        Said beside every result from these data.
    """

    name: Literal["boera2019", "karacayli2022", "irsic2017", "forest-table"]
    noise: bool = False
    patchy: bool = False
    k_min_skm: float | None = Field(default=None, gt=0)
    k_max_skm: float | None = Field(default=None, ge=0.01)
    z_min: float | None = None
    z_max: float | None = None
    emulator: Path | None = None
    emulator_error: Literal["correlated", "diagonal"] = "correlated"
    file: Path | None = None
    covariance: Path | None = None
    columns: list[str] | None = None
    note: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _boeras_last_bin(cls, values: dict[str, object]) -> dict[str, object]:
        """Stored folders name this cut. Nobody else's bins are dropped unless they ask."""
        return {"k_max_skm": 0.2, **values} if values.get("name") == "boera2019" else values

    @model_validator(mode="after")
    def _refuse_idle_options(self) -> Self:
        if self.noise and self.name != "boera2019":
            raise ValueError("the noise that was subtracted is known only for boera2019")
        if self.name != "forest-table" and (self.file or self.covariance or self.columns):
            raise ValueError("file, covariance and columns are options of forest-table")
        if self.name == "forest-table" and not self.file:
            raise ValueError("give the table as `file`")
        return self

    @classmethod
    def build(cls, entries: Sequence[Self], feature: Feature) -> Probe:
        options, *others = entries
        if others:
            raise UndulaError(
                f"{options.name} and {others[0].name} may share quasars, and would count them "
                "twice: run them one at a time, or join independent data in one forest-table"
            )
        data = options.read()
        lowest, highest = patchy.DATA_REDSHIFTS
        if options.patchy and not lowest <= data.z.min() <= data.z.max() <= highest:
            raise UndulaError(
                f"patchy is known from z = {lowest} to {highest}: set z_min and z_max"
            )
        files = {"flux_power": options.file, "covariance": options.covariance}
        last_bins = options.name == "boera2019" and data.k_skm.max() > _LAST_BINS_SKM
        misfit = _BOERA_MISFIT if last_bins and not options.noise else None
        remarks = options.note, _MISFITS.get(options.name), misfit
        return ForestProbe(
            data,
            options._emulator(feature),
            feature,
            noise=options.noise,
            patchy=options.patchy,
            correlated_emulator_error=options.emulator_error == "correlated",
            files={name: sha256(path) for name, path in files.items() if path},
            remarks=[text for text in remarks if text],
        )

    def read(self) -> Measurement:
        z_min, k_min = _LOWEST.get(self.name, (0, 0))
        if self.file:
            data = read_measurement(self.file, self.covariance, self.columns)
        else:
            data = getattr(surveys, self.name)()
        k_range = (self.k_min_skm or k_min, self.k_max_skm or inf)
        return data.within((self.z_min or z_min, self.z_max or inf), k_range)

    def _emulator(self, feature: Feature) -> FluxEmulator:
        dedicated = self.name == "boera2019" and feature == DarkAcousticOscillations()
        path = self.emulator or (DAO_EMULATOR if dedicated else ANY_SHAPE_EMULATOR)
        emulator = FluxEmulator.load(_PACKAGED.get(path, path))
        if emulator.feature not in (None, feature):
            assert emulator.feature
            raise UndulaError(
                f"{self.name} cannot test {_described(feature)}: its emulator knows only "
                f"{_described(emulator.feature)}, and `undula campaign run` trains others"
            )
        return emulator


def _described(feature: Feature) -> str:
    return f"{feature.name} ({', '.join(parameter.name for parameter in feature.parameters)})"
