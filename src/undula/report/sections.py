"""What a report is made from, and what it is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.figure import Figure

from undula.inference.target import Samples
from undula.probes.model import Model


@dataclass(frozen=True)
class Findings:
    """A finished analysis. `summary` is the content of summary.json."""

    model: Model
    samples: Samples
    summary: Mapping[str, Any]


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
