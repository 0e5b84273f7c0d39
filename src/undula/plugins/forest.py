"""The Lyman-α forest, as a likelihood for any Cobaya run."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.log import LoggedError

from undula.arrays import Array, Points, batch_of_one
from undula.emulator.inputs import COSMOLOGY
from undula.emulator.shapes import K_HMPC, refuse_aliased
from undula.errors import UndulaError
from undula.features.base import Feature, PrimordialFeature
from undula.features.primordial import InflationaryFeature
from undula.plugins import linear_power, run
from undula.plugins.featureless import Featureless
from undula.plugins.linear_power import K_MAX_MPC, REDSHIFT, SPECIES, InCosmology
from undula.plugins.options import read_feature, read_probes
from undula.plugins.parameters import DARK_RADIATION, cobaya_name, point_of
from undula.plugins.primordial import Primordial
from undula.plugins.priors import forest_blocks
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.options import ForestOptions

_DRAWS = 50
# All that a run may vary without `linear_power`: the emulator takes these, or they do not matter.
_HARMLESS = {"As", "ns", "tau", "zrei", "r", "nt", "ntrun", "Alens"}


class Forest(Likelihood):
    """One of undula's measurements of the forest, with a feature or without.

    With `linear_power` it takes the cosmology from the run's Boltzmann code. Otherwise it takes
    the parameters `ns`, `As` and, if there is one, `xi_dark`, and the rest is the emulator's.
    """

    probes: Any = "boera2019"
    feature: Any = None
    priors: Any = None
    linear_power: bool = True
    speed: float = 300
    # A meaningless point is rejected by hand, so any other error is a fault.
    stop_at_error: bool = True

    @classmethod
    def get_modified_defaults(cls, defaults: Any, input_options: Any = None) -> Any:
        options = defaults | dict(input_options or {})
        feature, priors = read_feature(options["feature"]), options["priors"] or {}
        entry, probe = _build(options["probes"], feature, options["linear_power"])
        return defaults | forest_blocks(entry, probe, feature, priors)

    def initialize(self) -> None:
        self._feature = read_feature(self.feature)
        _, self._probe = _build(self.probes, self._feature, self.linear_power)
        self._parameters = (*self._feature.parameters, *self._probe.parameters)
        self.params = dict.fromkeys(cobaya_name(each.name) for each in self._parameters)

    def get_requirements(self) -> dict[str, Any]:
        if not self.linear_power:
            sets_tilt = isinstance(self._feature, InflationaryFeature)
            return dict.fromkeys(["As"] if sets_tilt else ["As", "ns"])
        grid = {"z": [REDSHIFT], "k_max": K_MAX_MPC, "nonlinear": False, "vars_pairs": [SPECIES]}
        return {"Pk_grid": grid, "Hubble": {"z": [REDSHIFT]}}

    def get_can_support_params(self) -> list[str]:
        return [] if self.linear_power else [DARK_RADIATION]

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        model = provider.model
        if sum(isinstance(each, Forest) for each in model.likelihood.values()) > 1:
            raise UndulaError("two measurements of the forest may share quasars: use one at a time")
        self._theory = next((t for t in model.theory.values() if isinstance(t, Primordial)), None)
        code = run.boltzmann_code(model)
        self._require_one_feature(code)
        run.refuse_shared_names(model, self._feature)
        if not self.linear_power:
            self._refuse_other_cosmologies(model, code)
        draws = run.feature_draws(model, self._feature, _DRAWS)
        for point in run.passing(draws, self._require_meaningful):
            self._require_learned(point)

    def logp(self, **values: Any) -> float:
        point = point_of(self._parameters, values)
        try:
            self._require_meaningful(point)
        except UndulaError as error:
            return self._zero(error)
        try:
            self._require_learned(point)
        except UndulaError as error:
            # Such a feature has a meaning, so rejecting it would cut the prior without a word.
            raise LoggedError(self.log, "%s", error) from None
        try:
            point |= self._cosmology(point, values)
            self._probe.check(point)
        except UndulaError as error:
            return self._zero(error)
        if not self._probe.nuisances.is_physical(point)[0]:
            return -np.inf
        return float(self._probe.log_likelihood(point)[0])

    def _zero(self, cause: UndulaError) -> float:
        self.log.debug("Zero posterior: %s", cause)
        return -np.inf

    def _require_meaningful(self, point: Points) -> None:
        run.require_meaningful(self._feature, point)
        if not self._feature.mean_power_ratio(K_HMPC, point).min() >= 0:
            raise UndulaError(f"{self._feature.name} gives a negative power")

    def _require_learned(self, point: Points) -> None:
        """Raise unless the emulator knows the feature, in its own cosmology."""
        if self._probe.emulator.shapes:
            refuse_aliased(self._feature, point)
            self._probe.emulator.feature_inputs(self._feature, point)
        for name, (lower, upper) in self._probe.feature_ranges().items():
            if not lower <= point[name][0] <= upper:
                raise UndulaError(
                    f"the run reaches {name} = {point[name][0]:g}, and the emulator only "
                    f"{lower:g} to {upper:g}"
                )

    def _cosmology(self, point: Points, values: Mapping[str, float]) -> dict[str, Array]:
        if not self.linear_power:
            feature = self._feature
            if isinstance(feature, InflationaryFeature):
                values = {**values, "ns": feature.smooth_spectra(point)[0][0]}
            return batch_of_one(
                {"n_s": values["ns"], "A_s": values["As"], "xi": values.get(DARK_RADIATION, 0)}
            )
        k_mpc, redshifts, powers = self.provider.get_Pk_grid(SPECIES, nonlinear=False)
        power = powers[np.abs(np.asarray(redshifts) - REDSHIFT).argmin()]
        if self._theory:
            # CAMB's few modes would alias the feature, which the emulator averages properly.
            power = power / self._theory.ratio_in_camb(k_mpc)
        if not np.all(np.isfinite(power) & (power > 0)):
            raise UndulaError("the run's linear power is not positive")
        (hubble,) = np.atleast_1d(self.provider.get_Hubble(REDSHIFT))
        return linear_power.matched(k_mpc, power, hubble, self._probe.emulator.domains[0].box)

    def _require_one_feature(self, code: Any) -> None:
        """Otherwise the CMB and the forest would see different universes."""
        feature = self._feature
        if self._theory and self._theory.primordial != feature:
            raise UndulaError(
                f"give {self.get_name()} the same `feature` as {self._theory.get_name()}, "
                f"which has {self._theory.primordial.model_dump()}"
            )
        primordial = isinstance(feature, PrimordialFeature) and feature != Featureless()
        if primordial and code and not self._theory:
            raise UndulaError(
                f"{feature.name} is primordial, so {code.get_name()} must see it too: give the "
                "same `feature` to the theory undula.plugins.Primordial"
            )

    def _refuse_other_cosmologies(self, model: Any, code: Any) -> None:
        own = {each.name for each in self._feature.parameters}
        varied = [run.varied_inputs(model, each) for each in (code, self._theory) if each]
        if held := set().union(*varied) - _HARMLESS - own:
            raise UndulaError(
                f"the run varies {', '.join(sorted(held))}, which the emulator holds fixed: "
                "set `linear_power: true`"
            )


def _build(probes: Any, feature: Feature, in_cosmology: bool) -> tuple[ForestOptions, ForestProbe]:
    """The probe has no n_s, A_s and xi of its own, and so none of their priors."""
    entries = read_probes(probes, ForestOptions)
    probe = ForestOptions.build(entries, InCosmology(feature=feature) if in_cosmology else feature)
    assert isinstance(probe, ForestProbe)
    return entries[0], probe.taking({name: itemgetter(name) for name in COSMOLOGY})
