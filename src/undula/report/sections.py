"""What a report is made from, and what it is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from getdist import MCSamples
from matplotlib.figure import Figure

from undula.inference.chains import to_getdist
from undula.inference.target import Samples
from undula.probes.model import Model


@dataclass(frozen=True)
class Findings:
    """A finished analysis. `summary` is the content of summary.json."""

    model: Model
    samples: Samples
    summary: Mapping[str, Any]

    @cached_property
    def labels(self) -> dict[str, str]:
        """LaTeX without dollar signs, for every column of the samples."""
        return (
            {name: name.replace("_", r"\_") for name in self.samples.points}
            | self.model.feature.derived_labels()
            | {parameter.name: parameter.label for parameter in self.model.parameters}
        )

    @cached_property
    def chain(self) -> MCSamples:
        return to_getdist(self.samples, self.labels, self.model.prior().bounds)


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
