"""An undula configuration, as an input for Cobaya."""

from collections.abc import Mapping
from typing import Any

from undula.cosmology.cmb import BASELINE, CAMB_SETTINGS
from undula.errors import UndulaError
from undula.features.primordial import InflationaryFeature
from undula.files.configuration import Configuration, Overrides
from undula.options import Options
from undula.plugins.official import best_fit_nuisances, counterparts
from undula.plugins.parameters import DARK_RADIATION, entries
from undula.priors.distributions import Fixed
from undula.probes.cmb.ground import ACT, SPT
from undula.probes.cmb.options import CmbOptions
from undula.probes.forest.options import ForestOptions
from undula.probes.model import Model
from undula.workflows.analysis import Analysis

# The cosmology belongs to the run, and has the names that are usual in Cobaya.
_CMB_NAMES = {
    "omega_b": "ombh2",
    "omega_c": "omch2",
    "theta_mc": "theta_MC_100",
    "tau_reio": "tau",
    "log_A_s": "logA",
    "n_s": "ns",
    "A_planck": "A_planck",
}
_FOREST_NAMES = {"n_s": "ns", "A_s": "As", "xi": DARK_RADIATION}
_FOR_CAMB = {
    "theta_MC_100": ("cosmomc_theta", "lambda theta_MC_100: theta_MC_100 / 100"),
    "logA": ("As", "lambda logA: 1e-10 * np.exp(logA)"),
}
# Those of Cañas-Herrera, Torrado & Achúcarro.
_POLYCHORD = {"nlive": 1000, "precision_criterion": 0.01}


def cobaya_input(
    config: Configuration, *, official: bool = False, set: Overrides = ()
) -> dict[str, Any]:
    """The same analysis, for `cobaya.run` or `cobaya.get_model`.

    Parameters
    ----------
    config
        A YAML file, the name of a packaged example, or a mapping.
    official
        Take Planck's official likelihoods in place of undula's: unbinned Plik for `planck`.
    set
        Changes to the configuration, such as {"feature.nodes": 2}.
    """
    analysis = Analysis.read(config, set)
    model = analysis.model()
    model.prior()  # Refuses what `undula run` would.
    cmb = [entry for entry in analysis.probes if isinstance(entry, CmbOptions)]
    forest = [entry for entry in analysis.probes if isinstance(entry, ForestOptions)]
    if official and not cmb:
        raise UndulaError("only Planck's probes have official likelihoods, and there is none here")
    free = any(entry.free_background for entry in cmb)
    own = [each.name for each in analysis.feature.parameters]
    info: dict[str, Any] = {"likelihood": {}}
    if cmb:
        info["theory"] = {
            "undula.plugins.Primordial": _feature(analysis, own),
            "camb": {"external_primordial_pk": True, "extra_args": dict(CAMB_SETTINGS)},
        }
        info["likelihood"] |= _official(cmb) if official else _cmb(cmb, free)
    if forest:
        gas = [
            p.name for probe in model.probes if probe.family == "forest" for p in probe.parameters
        ]
        info["likelihood"]["undula.plugins.Forest"] = {
            **_feature(analysis, own + [name for name in gas if name not in _FOREST_NAMES]),
            "probes": {entry.name: _changed(entry, "name") for entry in forest},
            "linear_power": free,
        }
    info["params"] = _cosmology(model, _CMB_NAMES if cmb else _FOREST_NAMES, own)
    if official and not free:
        info["params"] |= best_fit_nuisances(info["likelihood"])
    if analysis.sampler.method == "emcee":
        return info | {"sampler": {"mcmc": {"seed": analysis.seed}}}
    return info | {"sampler": {"polychord": _POLYCHORD | {"seed": analysis.seed}}}


def _feature(analysis: Analysis, names: list[str]) -> dict[str, Any]:
    feature = {"model": analysis.feature.model} | _changed(analysis.feature, "model")
    priors = {name: _changed(each) for name, each in analysis.priors.items() if name in names}
    return {"feature": feature} | ({"priors": priors} if priors else {})


def _cmb(probes: list[CmbOptions], free: bool) -> dict[str, Any]:
    options: dict[str, Any] = {
        "probes": {entry.name: _changed(entry, "name", "free_background") for entry in probes}
    }
    if not free and any(entry.name in (ACT, SPT) for entry in probes):
        options["marginalise_background"] = True
    return {"undula.plugins.Cmb": options}


def _official(probes: list[CmbOptions]) -> dict[str, None]:
    return dict.fromkeys(name for entry in probes for name in counterparts(entry))


def _cosmology(model: Model, names: Mapping[str, str], own: list[str]) -> dict[str, Any]:
    """What the analysis does not sample is at the CMB's baseline."""
    labels = {each.name: each.label for each in model.parameters}
    block: dict[str, Any] = {}
    for name, theirs in names.items():
        if name == "n_s" and isinstance(model.feature, InflationaryFeature):
            continue
        if name in own:
            raise UndulaError(f"{model.feature.name} has a parameter {name}, and so has the run")
        shape = model.distributions.get(name) or Fixed(getattr(BASELINE, name))
        block |= entries(theirs, labels.get(name, ""), shape)
        if not block[theirs]["latex"]:
            del block[theirs]["latex"]
        if theirs in _FOR_CAMB:
            block[theirs]["drop"] = True
            block[_FOR_CAMB[theirs][0]] = {"value": _FOR_CAMB[theirs][1], "derived": False}
    return block


def _changed(options: Options, *left_out: str) -> dict[str, Any]:
    return options.model_dump(mode="json", exclude_defaults=True, exclude={*left_out})
