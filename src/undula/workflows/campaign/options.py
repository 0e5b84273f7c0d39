"""The configuration of a campaign: its plan, its analysis, when it stops and where it runs."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field

from undula.emulator.fitting import Recipe
from undula.emulator.inputs import COSMOLOGY
from undula.emulator.training import deal
from undula.errors import UndulaError
from undula.files import configuration
from undula.files.configuration import Configuration, Overrides
from undula.priors.parameters import Parameter
from undula.workflows.analysis import Analysis, expand_names
from undula.workflows.campaign.plan import Plan, fidelities
from undula.workflows.campaign.workers import Cluster

# These decide no simulation's result, nor what is asked, so a campaign may go on with others.
_CHANGEABLE = {"batch", "budget", "tolerance", "cluster", "sampler", "emulator"}


class Campaign(Plan):
    """`budget` counts points. `tolerance` is in posterior standard deviations."""

    probes: dict[str, dict[str, Any]] = Field({"boera2019": {}})
    sampler: dict[str, Any] = Field(default_factory=dict)
    emulator: Recipe = Recipe()
    batch: int = Field(10, ge=1, le=200)
    budget: int = Field(413, ge=1, le=5000)
    tolerance: float = Field(0.2, ge=0)
    cluster: Cluster = Cluster()

    @classmethod
    def read(cls, config: Configuration, overrides: Overrides = ()) -> Self:
        return cls.parse(configuration.read(config, overrides, expand=expand_names))

    def identity(self) -> dict[str, Any]:
        """What must stay the same within one folder."""
        return codes_by_name(self.model_dump(mode="json", exclude=_CHANGEABLE))

    def analysis(self, emulator: Path | None = None) -> Analysis:
        """The priors of ξ and of the feature are uniform over any ranges given for them."""
        own = self.ranges.keys() & {"xi", *self.family.prior().bounds}
        keys = self.model_dump(include={"feature", "probes", "sampler", "seed"})
        keys["priors"] = {
            name: {"uniform": self.ranges[name]} for name in sorted(own)
        } | self.priors
        return Analysis.read(keys, {"probes.boera2019.emulator": emulator})

    def check(self) -> None:
        """Refuse now whatever would otherwise fail after the simulations."""
        if list(self.probes) != ["boera2019"] or "emulator" in self.probes["boera2019"]:
            raise UndulaError("probes: a campaign fits boera2019 alone, with its own emulator")
        first = self.first_points()
        if len(first) > self.budget:
            raise UndulaError(f"budget: the first round alone has {len(first)} points")
        deal(fidelities(first), self.emulator)
        simulated = (*self.family.parameters, *(Parameter(name, name) for name in COSMOLOGY))
        for name, prior in self.analysis().priors.items():
            for parameter in (each for each in simulated if each.name == name):
                shape, (lower, upper) = prior.distribution(parameter), self.box[name]
                if not prior.normal and (shape.lower < lower or shape.upper > upper):
                    raise UndulaError(f"priors.{name} reaches outside its range")
        for point in self.shape_points():
            self.main_run(point)
        # The data and the other priors are tried with the packaged emulator.
        names = {each.name for each in self.family.parameters}
        others = {name: x for name, x in self.priors.items() if name not in names}
        Analysis.read({"feature": "dao", "probes": self.probes, "priors": others}).model()


def codes_by_name(keys: dict[str, Any]) -> dict[str, Any]:
    """How an external code is started, and with what memory, changes no result."""
    if keys.get("code"):
        keys = keys | {"code": {"name": keys["code"]["name"]}}
    return (
        keys | {"cheaper": list(map(codes_by_name, keys["cheaper"]))} if "cheaper" in keys else keys
    )
