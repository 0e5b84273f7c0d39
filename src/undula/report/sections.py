"""What a report is made from, and what it is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from getdist import MCSamples
from matplotlib.figure import Figure

from undula.arrays import Array, Points
from undula.inference.chains import to_getdist
from undula.inference.target import Samples
from undula.priors.distributions import InverseUniform, LogUniform
from undula.probes.model import Model

_SCALES: dict[type, tuple[str, Callable[[Array], Array]]] = {
    LogUniform: (r"\log_{10}|#|", lambda x: np.log10(np.abs(x))),
    InverseUniform: (r"1/(#)", np.reciprocal),
}


@dataclass(frozen=True)
class Findings:
    """A finished analysis. `summary` is the content of summary.json.

    `logarithmic` names the parts of a joint prior that are to be drawn on that scale.
    """

    model: Model
    samples: Samples
    summary: Mapping[str, Any]
    logarithmic: Sequence[str] = ()

    @cached_property
    def labels(self) -> dict[str, str]:
        """LaTeX without dollar signs, for every column of the samples."""
        return (
            {name: name.replace("_", r"\_") for name in self.samples.points}
            | self.model.feature.derived_labels()
            | {parameter.name: parameter.label for parameter in self.model.parameters}
        )

    @property
    def free_names(self) -> list[str]:
        """The feature's parameters that were sampled."""
        return [p.name for p in self.model.feature.parameters if p.name not in self.model.fixed]

    @cached_property
    def chain(self) -> MCSamples:
        return to_getdist(self.samples, self.labels, self.model.prior().bounds)

    @cached_property
    def shown(self) -> MCSamples:
        """The chain as it is drawn: each parameter on the scale on which its prior is flat."""
        points, labels = dict(self.samples.points), dict(self.labels)
        bounds = self.model.prior().bounds
        kinds = {name: type(shape) for name, shape in self.model.distributions.items()}
        kinds |= dict.fromkeys(self.logarithmic, LogUniform)
        for name in [name for name in bounds if kinds.get(name) in _SCALES]:
            label, scale = _SCALES[kinds[name]]
            points[name], labels[name] = scale(points[name]), label.replace("#", labels[name])
            lower, upper = np.sort(scale(np.array(bounds[name])))
            bounds[name] = (lower, upper)
        return to_getdist(replace(self.samples, points=points), labels, bounds)

    def draws(self, size: int) -> Points:
        """Equally weighted, with the fixed parameters, and always the same."""
        return self.model.completed(self.samples.draw(np.random.default_rng(0), size))


@dataclass(frozen=True)
class Plot:
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""


@dataclass(frozen=True)
class Section:
    """Paragraphs, plots and tables under a heading. All text is plain, and is escaped."""

    title: str
    blocks: Sequence[str | Plot | Table]
