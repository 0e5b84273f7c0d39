"""A feature and a probe whose posterior is known exactly, registered as a user would find them."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.registry import FEATURES
from undula.priors.distributions import Uniform
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter
from undula.probes.base import Probe, ProbeOptions
from undula.probes.registry import PROBES


class Step(Feature):
    note: str = ""

    @property
    def parameters(self):
        return (Parameter("height", "h", lower=0, upper=20),)

    def prior(self):
        return Independent({"height": Uniform(0, 10)})

    def power_ratio(self, k_hmpc, points):
        return 1 + np.outer(points["height"], k_hmpc > 1)

    def derived(self, points):
        return {"double_height": 2 * points["height"]}


class Ruler(Probe):
    """Measures height = `measured` ± 1 and offset_z4.2 = 3 ± 0.5."""

    family = "ruler"
    data_points = 2
    parameters = (Parameter("offset_z4.2", "o", baseline=3.5),)

    def __init__(self, measured):
        self.measured = measured

    def prior(self):
        return Independent({"offset_z4.2": Uniform(-10, 10)})

    def check(self, points):
        if np.any(points["offset_z4.2"] > 100):
            raise UndulaError("the ruler is too short")

    def chi2(self, points, *, featureless=False):
        height = 0 if featureless else points["height"]
        return (height - self.measured) ** 2 + ((points["offset_z4.2"] - 3) / 0.5) ** 2

    def log_likelihood(self, points, *, featureless=False):
        return -self.chi2(points, featureless=featureless) / 2


class RulerOptions(ProbeOptions):
    measured: float = 0

    @classmethod
    def build(cls, entries, feature):
        return Ruler(entries[0].measured)


@pytest.fixture(scope="module")
def toy():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(
            sys.modules, "toy", SimpleNamespace(Step=Step, Ruler=Ruler, RulerOptions=RulerOptions)
        )
        patch.setitem(FEATURES, "step", "toy:Step")
        patch.setitem(PROBES, "ruler", "toy:RulerOptions")
        yield {"feature": {"model": "step"}, "probes": ["ruler"], "sampler": {"walkers": 32}}
