"""Planck's official likelihoods, by Cobaya's names, and those of undula that hold the same data."""

from collections.abc import Collection, Iterable, Sequence

from undula.errors import UndulaError
from undula.probes.cmb.ground import SPT
from undula.probes.cmb.options import CmbOptions

_HIGH, _LOW, _LENSING = "planck_2018_highl_plik", "planck_2018_lowl", "planck_2018_lensing"
_ANY_HIGH = ("planck_2018_highl", "planck_NPIPE_highl")
_SAME = {
    "planck-lowl-tt": f"{_LOW}.TT",
    "planck-lowl-ee": f"{_LOW}.EE",
    "planck-lensing": _LENSING,
}
# What Cobaya has of Plik, for each of undula's likelihoods and choices of spectra.
_PLIK = {
    ("planck", "TTTEEE"): "TTTEEE_unbinned",
    ("planck", "TT"): "TT_unbinned",
    ("plik-lite", "TTTEEE"): "TTTEEE_lite_native",
    ("plik-lite", "TT"): "TT_lite_native",
}
# Plik's nuisance parameters at the baseline, Planck's best fit, as Cobaya's tests have them.
_TEMPERATURE_NUISANCES = {
    "A_cib_217": 46.1,
    "xi_sz_cib": 0.66,
    "A_sz": 7.08,
    "ksz_norm": 0.0,
    "ps_A_100_100": 248.2,
    "ps_A_143_143": 50.7,
    "ps_A_143_217": 53.3,
    "ps_A_217_217": 121.9,
    "gal545_A_100": 8.80,
    "gal545_A_143": 11.01,
    "gal545_A_143_217": 20.16,
    "gal545_A_217": 95.5,
    "calib_100T": 0.99974,
    "calib_217T": 0.99819,
}
_POLARIZATION_NUISANCES = {
    "galf_TE_A_100": 0.1138,
    "galf_TE_A_100_143": 0.1346,
    "galf_TE_A_100_217": 0.479,
    "galf_TE_A_143": 0.225,
    "galf_TE_A_143_217": 0.665,
    "galf_TE_A_217": 2.082,
}


def counterparts(entry: CmbOptions) -> list[str]:
    """The official likelihoods that take the place of one of undula's."""
    if entry.name in _SAME:
        return [_SAME[entry.name] + ".native" * (entry.name == "planck-lensing")]
    spectra = "".join(entry.spectra)
    if (entry.name, spectra) not in _PLIK:
        raise UndulaError(f"Cobaya has no official counterpart of {entry.name} with {spectra}")
    return [f"{_HIGH}.{_PLIK[entry.name, spectra]}", *[f"{_LOW}.TT"] * entry.has_low_temperature]


def best_fit_nuisances(likelihoods: Collection[str]) -> dict[str, float]:
    if f"{_HIGH}.TTTEEE_unbinned" in likelihoods:
        return _TEMPERATURE_NUISANCES | _POLARIZATION_NUISANCES
    return dict(_TEMPERATURE_NUISANCES) if f"{_HIGH}.TT_unbinned" in likelihoods else {}


def refuse_repeated_data(entries: Sequence[CmbOptions], likelihoods: Iterable[str]) -> None:
    for name in likelihoods:
        for entry in entries:
            if name.startswith(_overlapping(entry)):
                raise UndulaError(f"{entry.name} and {name} would count the same sky twice")


def _overlapping(entry: CmbOptions) -> tuple[str, ...]:
    if entry.name in _SAME:
        return (_SAME[entry.name],)
    # SPT's small field is commonly taken as independent of Planck. ACT's cannot be.
    return () if entry.name == SPT else (*_ANY_HIGH, *[f"{_LOW}.TT"] * entry.has_low_temperature)
