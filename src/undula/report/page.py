"""One self-contained HTML page from a list of sections."""

import io
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from matplotlib.figure import Figure

from undula.report.sections import Plot, Section, Table

# Functions from `Findings` to a list of sections, by a feature's model or a probe's family.
CONTRIBUTORS: dict[str, str] = {
    "sound-speed": "undula.report.sound_speed:sections",
    "cmb": "undula.report.cmb:sections",
    "dao": "undula.report.dao:sections",
    "wdm": "undula.report.relics:wdm_sections",
    "axion": "undula.report.relics:axion_sections",
    "any feature": "undula.report.feature:sections",
    "forest": "undula.report.forest:sections",
}

_DOTS_PER_INCH = 130


def render(title: str, sections: Sequence[Section], *, colophon: str = "") -> str:
    """The page. `colophon` is shown as it is, folded away at the end."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["png"] = _png
    environment.tests["plot"] = lambda block: isinstance(block, Plot)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    template = environment.get_template("page.html.jinja")
    return template.render(title=title, sections=sections, colophon=colophon)


def _png(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=_DOTS_PER_INCH)
    return b64encode(image.getvalue()).decode()
