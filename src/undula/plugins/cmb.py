"""undula's CMB likelihoods, on the spectra of a Cobaya run."""

from importlib.resources import files
from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.yaml import yaml_load

from undula.cosmology.cmb import LMAX, SPECTRA, calibrated
from undula.errors import UndulaError
from undula.plugins import run
from undula.plugins.featureless import Featureless
from undula.plugins.official import refuse_repeated_data
from undula.plugins.options import read_probes
from undula.probes.cmb.options import CmbOptions
from undula.probes.cmb.probe import CmbProbe

_NAMES = [name.lower() for name in SPECTRA]
_CALIBRATION = "A_planck"


class Cmb(Likelihood):
    """Any of undula's CMB probes, together. Cobaya's χ² for it is undula's.

    `marginalise_background` is for ACT and SPT in a run that fixes ΛCDM: it marginalises that to
    first order, as undula does by default.
    """

    probes: Any = "planck"
    marginalise_background: bool = False
    type: str = "CMB"
    speed: float = 100
    stop_at_error: bool = True

    @classmethod
    def get_modified_defaults(cls, defaults: Any, input_options: Any = None) -> Any:
        # Cobaya's own entry, since likelihoods that share a parameter must agree on it exactly.
        calibration = files("cobaya.likelihoods.base_classes") / "planck_calib.yaml"
        return defaults | {"params": yaml_load(calibration.read_text(encoding="utf-8"))}

    def initialize(self) -> None:
        self.params = {_CALIBRATION: None}
        self._entries = read_probes(self.probes, CmbOptions)
        if any(entry.free_background for entry in self._entries):
            raise UndulaError("probes: drop free_background, since Cobaya's `params` decide that")
        free = {"free_background": not self.marginalise_background}
        probe = CmbOptions.build([e.model_copy(update=free) for e in self._entries], Featureless())
        assert isinstance(probe, CmbProbe)
        if self.marginalise_background and not probe.selection.combination:
            raise UndulaError("marginalise_background is an option for act-dr6 and spt3g-2018")
        self._measurements = probe.measurements

    def get_requirements(self) -> dict[str, Any]:
        return {"Cl": dict.fromkeys(_NAMES, LMAX)}

    def initialize_with_provider(self, provider: Any) -> None:
        super().initialize_with_provider(provider)
        model = provider.model
        if sum(isinstance(each, Cmb) for each in model.likelihood.values()) > 1:
            raise UndulaError("list all the CMB's probes in one undula.plugins.Cmb")
        classes = [type(each).get_qualified_class_name() for each in model.likelihood.values()]
        refuse_repeated_data(self._entries, classes)
        if self.marginalise_background:
            self._refuse_varied_background(model)

    def logp(self, **values: Any) -> float:
        cls = self.provider.get_Cl(ell_factor=True)
        spectra = np.array([cls[name][: LMAX + 1] for name in _NAMES])
        if not np.isfinite(spectra).all():
            return -np.inf
        spectra = calibrated(spectra, values[_CALIBRATION])
        return -sum(part.chi2(spectra) for part in self._measurements) / 2

    def _refuse_varied_background(self, model: Any) -> None:
        """It would be both sampled and marginalised."""
        varied = run.varied(model) & {"As", _CALIBRATION}
        if code := run.boltzmann_code(model):
            varied |= run.varied_inputs(model, code) - {"ns", "n_s", "r"}
        if varied:
            raise UndulaError(
                f"the run varies {', '.join(sorted(varied))}: drop marginalise_background"
            )
