"""The Cobaya theory that gives CAMB a primordial feature."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from cobaya.log import LoggedError
from cobaya.theories.camb import CAMB
from cobaya.theory import Theory
from scipy.interpolate import CubicSpline

from undula.arrays import Array, Points, point_at
from undula.cosmology.cmb import LMAX, PIVOT_MPC
from undula.errors import UndulaError
from undula.features.base import PrimordialFeature
from undula.features.primordial import InflationaryFeature
from undula.plugins import accuracy, run
from undula.plugins.linear_power import REDSHIFT
from undula.plugins.options import read_feature
from undula.plugins.parameters import point_of
from undula.plugins.priors import blocks
from undula.priors.parameters import complete
from undula.probes.cmb.resolution import require_positive

# CAMB's power law, by its own names.
_TILT_AND_RATIO = ("ns", "r", "nt")
_POWER_LAW = ("As", "nrun", "nrunrun", "ntrun", *_TILT_AND_RATIO)
_DRAWS = 200
_HIGHEST_MPC = 100.0
_TENSOR_K_MPC = np.geomspace(1e-7, _HIGHEST_MPC, 1000)


class Primordial(Theory):
    """A power law times an undula feature, for CAMB with `external_primordial_pk: true`.

    It brings the feature's parameters and priors, and raises CAMB's accuracy to what they need.
    """

    feature: Any = None
    priors: Any = None
    speed: float = 100
    # A meaningless point is rejected by hand, so any other error is a fault.
    stop_at_error: bool = True

    @classmethod
    def get_modified_defaults(cls, defaults: Any, input_options: Any = None) -> Any:
        options = defaults | dict(input_options or {})
        feature = _read(options["feature"])
        added = blocks(feature, [], options["priors"] or {})
        added["params"] |= _derived(feature)
        return defaults | added

    def initialize(self) -> None:
        self.primordial = _read(self.feature)
        self.params = dict.fromkeys(p.name for p in self.primordial.parameters)
        self.params |= _derived(self.primordial)

    def get_requirements(self) -> list[str]:
        return ["As"] if isinstance(self.primordial, InflationaryFeature) else ["As", "ns"]

    def get_can_support_params(self) -> tuple[str, ...]:
        return _POWER_LAW

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        model, feature = provider.model, self.primordial
        self._camb = camb = run.boltzmann_code(model)
        self._refuse_unused(camb)
        run.refuse_shared_names(model, feature)
        self._refuse_second_meanings()
        if isinstance(feature, InflationaryFeature) or "r" in self.input_params:
            self._ask_for_tensors(provider)

        self._for_cmb = camb.extra_attrs["WantCls"]
        # The forest divides the feature out of the matter power, and so needs no resolution.
        self._for_matter = bool(set(camb.extra_args.get("redshifts", ())) - {REDSHIFT})
        self._sampling = accuracy.Sampling(1, LMAX)
        highest_mpc = max(_HIGHEST_MPC, 2 * camb.extra_args.get("kmax", 0))
        self._k_mpc = self._sampling.table_mpc(highest_mpc)
        draws = self._usable(run.feature_draws(model, feature, _DRAWS))
        if self._for_cmb:
            constants = model.parameterization.constant_params()
            self._sampling = accuracy.raise_accuracy(camb, constants, feature, draws)
            self._k_mpc = self._sampling.table_mpc(highest_mpc)
        if self._for_matter:
            accuracy.raise_matter_sampling(camb)
            for point in draws:
                change = self._change(point, self._k_mpc)
                accuracy.require_resolved_in_matter(camb, feature.name, self._k_mpc, change)

    def calculate(self, state: Any, want_derived: bool = True, **values: float) -> bool:
        point = point_of(self.primordial.parameters, values)
        try:
            run.require_meaningful(self.primordial, point)
            change = self._change(point, self._k_mpc)
        except UndulaError as error:
            self.log.debug("Zero posterior: %s", error)
            return False
        self._stop_unless_resolved(point, change)
        law = self._power_law(point, values)
        smooth = law.scalar_power(self._k_mpc)
        state["change"] = change
        state["scalar"] = {"k": self._k_mpc, "Pk": smooth * (1 + change), "log_regular": False}
        state["scalar"]["effective_ns_for_nonlinear"] = law.InitPower.ns
        tensor = law.tensor_power(_TENSOR_K_MPC)
        state["tensor"] = {"kmin": _TENSOR_K_MPC[0], "kmax": _TENSOR_K_MPC[-1], "Pk": tensor}
        if want_derived:
            state["derived"] = point_at(self.primordial.derived(point), 0)
        return True

    def get_primordial_scalar_pk(self) -> dict[str, Any]:
        return self.current_state["scalar"]

    def get_primordial_tensor_pk(self) -> dict[str, Any]:
        return self.current_state["tensor"]

    def ratio_in_camb(self, k_mpc: Array) -> Array:
        """P(k) over the power law, as CAMB's spline has it at the current point."""
        return 1 + CubicSpline(self._k_mpc, self.current_state["change"])(k_mpc)

    def _change(self, point: Points, k_mpc: Array) -> Array:
        (change,) = self.primordial.power_change(k_mpc, point)
        require_positive(self.primordial, change, k_mpc)
        return change

    def _usable(self, draws: list[Points]) -> list[Points]:
        """Those with a positive, finite power. If there are none, the cause is raised."""
        k_mpc = self._k_mpc[:: accuracy.TABLE_ROWS_PER_STEP]
        return run.passing(draws, lambda point: self._change(point, k_mpc))

    def _stop_unless_resolved(self, point: Points, change: Array) -> None:
        """Such a point has a meaning, so rejecting it would cut the prior without a word."""
        try:
            if self._for_cmb:
                self._sampling.require_resolved(self.primordial, point)
            if self._for_matter:
                name = self.primordial.name
                accuracy.require_resolved_in_matter(self._camb, name, self._k_mpc, change)
        except UndulaError as error:
            raise LoggedError(
                self.log,
                "At %s, %s. The CMB's step in k is set by Accuracy.IntkAccuracyBoost, now %g",
                point_at(point, 0),
                error,
                self._camb.extra_args.get("Accuracy.IntkAccuracyBoost", 1),
            ) from None

    def _power_law(self, point: Points, values: Mapping[str, float]) -> Any:
        arguments = {name: values[name] for name in _POWER_LAW if name in values}
        if isinstance(self.primordial, InflationaryFeature):
            (n_s,), (r,) = self.primordial.smooth_spectra(point)
            arguments |= {"ns": n_s, "r": r, "nt": -r / 8}
        law = self._camb.camb.CAMBparams()
        law.InitPower.set_params(pivot_scalar=PIVOT_MPC, pivot_tensor=PIVOT_MPC, **arguments)
        return law

    def _ask_for_tensors(self, provider: Any) -> None:
        """CAMB asks for them only if the user has remembered WantTensors."""
        if self._camb.extra_args.get("WantTensors") is False:
            raise UndulaError("this run has tensor modes, so CAMB's WantTensors cannot be false")
        self._camb.extra_attrs["WantTensors"] = True
        provider.requirement_providers["primordial_tensor_pk"] = self

    def _refuse_unused(self, camb: Any) -> None:
        if not (isinstance(camb, CAMB) and camb.external_primordial_pk):
            raise UndulaError(
                f"{self.primordial.name} would not reach the spectra: add "
                "`camb: {external_primordial_pk: true}` under `theory`"
            )
        if self.provider.requirement_providers.get("primordial_scalar_pk") is not self:
            raise UndulaError(
                f"no likelihood asks CAMB for spectra with {self.primordial.name}: "
                f"add one, or drop {self.get_name()}"
            )

    def _refuse_second_meanings(self) -> None:
        name = self.primordial.name
        if twice := {p.name for p in self.primordial.parameters}.intersection(_POWER_LAW):
            raise UndulaError(f"{name} has a parameter {min(twice)}, and so has the power law")
        given = set(self.input_params).intersection(_TILT_AND_RATIO)
        if given and isinstance(self.primordial, InflationaryFeature):
            raise UndulaError(f"{name} sets {', '.join(sorted(given))}: drop it from `params`")


def _read(entry: Any) -> PrimordialFeature:
    if entry is None:
        raise UndulaError("undula.plugins.Primordial needs a `feature`, such as sound-speed")
    if not isinstance(feature := read_feature(entry), PrimordialFeature):
        raise UndulaError(
            f"{feature.name} is not primordial: give it to undula.plugins.Forest alone"
        )
    return feature


def _derived(feature: PrimordialFeature) -> dict[str, Any]:
    labels = feature.derived_labels()
    # A model without nodes has labels for more than it derives.
    if all(each.baseline is not None for each in feature.parameters):
        labels = {name: labels[name] for name in feature.derived(complete(feature.parameters, {}))}
    return {name: {"derived": True, "latex": label} for name, label in labels.items()}
