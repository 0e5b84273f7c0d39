"""The CMB likelihoods that a configuration can name."""

from collections.abc import Mapping, Sequence
from itertools import combinations, product
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator

from undula.errors import UndulaError
from undula.features.base import Feature, PrimordialFeature
from undula.probes.base import Probe, ProbeOptions
from undula.probes.cmb import ground, lensing, low_multipoles, plik
from undula.probes.cmb.bands import Bands
from undula.probes.cmb.combination import Combination
from undula.probes.cmb.measurements import Gaussian, LogNormal, Measurements
from undula.probes.cmb.probe import CmbProbe, Selection
from undula.probes.cmb.shared_sky import LAST_PLANCK_MULTIPOLES

Spectrum = Literal["TT", "TE", "EE"]
_HIGH = ("planck", "plik-lite")
_GROUND = (ground.ACT, ground.SPT)


class CmbOptions(ProbeOptions):
    """One CMB likelihood.

    Attributes
    ----------
    spectra
        Which to use from ℓ = 30, in `planck`, `plik-lite`, `act-dr6` and `spt3g-2018`.
    low_multipoles
        Whether `planck` includes TT below ℓ = 30. By default it does if `spectra` has TT.
    cross_correlations
        Whether `planck` correlates TT, TE and EE within the bins too, not only between them.
    free_background
        Sample the ΛCDM parameters and the calibration, in all the CMB likelihoods of the analysis.
        Otherwise they are fixed or, with ACT or SPT, marginalised to first order.
    """

    name: Literal[
        "planck",
        "plik-lite",
        "planck-lowl-tt",
        "planck-lowl-ee",
        "planck-lensing",
        "act-dr6",
        "spt3g-2018",
    ]
    spectra: tuple[Spectrum, ...] = Field(("TT", "TE", "EE"), min_length=1)
    low_multipoles: bool | None = None
    cross_correlations: bool = False
    free_background: bool = False

    suits_particles: ClassVar[bool] = True

    @field_validator("spectra", mode="before")
    @classmethod
    def _allow_one_name(cls, spectra: object) -> object:
        return [spectra] if isinstance(spectra, str) else spectra

    @field_validator("spectra")
    @classmethod
    def _in_standard_order(cls, spectra: tuple[Spectrum, ...]) -> tuple[Spectrum, ...]:
        return tuple(sorted(set(spectra), reverse=True))

    @classmethod
    def build(cls, entries: Sequence[Self], feature: Feature) -> Probe:
        if not isinstance(feature, PrimordialFeature):
            raise UndulaError(
                f"{entries[0].name} cannot test {feature.name}: "
                "the CMB probe sees only features in the primordial spectrum"
            )
        for entry in entries:
            entry._refuse_idle_options()
        _refuse_overlaps(entries)
        free = any(entry.free_background for entry in entries)
        parts, combination = _read(sorted(entries, key=lambda entry: entry.name), free)
        selection = Selection(
            name="+".join(sorted(entry._label for entry in entries)),
            measurements=parts,
            spectra=next((entry.spectra for entry in entries if entry.name in _HIGH), ()),
            single_low_multipoles=any(e.name in _HIGH and e.has_low_temperature for e in entries),
            combination=combination,
        )
        return CmbProbe(feature, selection, free)

    def read(self, planck_cuts: Mapping[str, int] | None = None) -> list[Bands | Measurements]:
        if self.name in _GROUND:
            return [ground.bands(self.name, self.spectra)]
        if self.name == "planck-lensing":
            return [lensing.lensing()]
        if self.name not in _HIGH:
            return [low_multipoles.compressed(self.name[-2:].upper())]
        parts: list[Bands | Measurements] = [plik.bands(self.spectra, planck_cuts)]
        if self.name == "planck":
            cross = self.cross_correlations
            parts.append(plik.within_bins(self.spectra, planck_cuts, cross_correlations=cross))
        if self.has_low_temperature:
            parts.append(low_multipoles.single_temperature_multipoles())
        return parts

    @property
    def has_low_temperature(self) -> bool:
        wanted = "TT" in self.spectra if self.low_multipoles is None else self.low_multipoles
        return self.name == "planck-lowl-tt" or (self.name == "planck" and wanted)

    @property
    def _label(self) -> str:
        if self.name not in _HIGH + _GROUND:
            return self.name
        extras = ["low"] * self.has_low_temperature + ["cross"] * self.cross_correlations
        return "-".join([self.name, *self.spectra, *extras])

    def _refuse_idle_options(self) -> None:
        if self.name not in _HIGH + _GROUND and len(self.spectra) < 3:
            raise UndulaError(
                f"probes.{self.name}: `spectra` is an option of {', '.join(_HIGH + _GROUND)}"
            )
        if self.name != "planck" and (self.low_multipoles is not None or self.cross_correlations):
            raise UndulaError(
                f"probes.{self.name}: only planck has `low_multipoles` and `cross_correlations`"
            )


def _read(
    entries: Sequence[CmbOptions], free_background: bool
) -> tuple[list[Measurements], Combination | None]:
    from_act = [name for entry in entries if entry.name == ground.ACT for name in entry.spectra]
    cuts = {str(name): LAST_PLANCK_MULTIPOLES[name] for name in from_act}
    parts = [part for entry in entries for part in entry.read(cuts)]
    if not any(entry.name in _GROUND for entry in entries):
        return [part.gaussian if isinstance(part, Bands) else part for part in parts], None
    combination = Combination(
        experiments=[part for part in parts if isinstance(part, Bands)],
        others=[part for part in parts if isinstance(part, Gaussian)],
        shifts_background=not free_background,
    )
    return [combination.gaussian, *(p for p in parts if isinstance(p, LogNormal))], combination


def _refuse_overlaps(entries: Sequence[CmbOptions]) -> None:
    for one, other in combinations(entries, 2):
        if (one.name, other.name) in product(_HIGH, repeat=2):
            raise UndulaError("planck contains plik-lite, so together they would count it twice")
        if one.has_low_temperature and other.has_low_temperature:
            raise UndulaError(
                "planck and planck-lowl-tt would both count TT below ℓ = 30: "
                "drop the second, or give the first `low_multipoles: false`"
            )
