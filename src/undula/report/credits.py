"""The papers and data that a result rests on."""

from collections.abc import Mapping
from typing import Any

from undula.report.sections import Section, Table

_YUAN = "Yuan et al. 2026, arXiv:2606.28482"
_FEATURES = {
    "dao": _YUAN,
    "sound-speed": "Cañas-Herrera, Torrado & Achúcarro, arXiv:2012.04640",
    "wdm": "Viel et al. 2005",
    "axion": "Hu, Barkana & Gruzinov 2000",
    "alpha-beta-gamma": "Murgia et al. 2017; Hooper et al. 2022",
}
_FOREST_DATA = {
    "boera2019": "Boera, Becker, Bolton & Nasir 2019, ApJ 872, 101",
    "karacayli2022": "Karaçaylı et al. 2022, MNRAS 509, 2842",
    "irsic2017": "Iršič et al. 2017, MNRAS 466, 4332",
    "forest-table": "your own table",
}
_CMB_DATA = {
    "planck": "Planck 2018 V and VI",
    "plik-lite": "Planck 2018 V",
    "planck-lowl-tt": "Planck 2018 V, compressed by Prince & Dunkley",
    "planck-lowl-ee": "Planck 2018 V, compressed by Prince & Dunkley",
    "planck-lensing": "Planck 2018 VIII",
    "act-dr6": "Louis et al. 2025, as packaged by candl",
    "spt3g-2018": "Balkenhol et al. 2023; Balkenhol 2024, as packaged by candl",
}
_FOREST_METHOD = [
    ["the forest's analysis and emulator", _YUAN],
    ["the UV background", "Faucher-Giguère 2020"],
    ["reionization", "Oñorbe, Hennawi & Lukić 2017"],
]


def credits_section(configuration: Mapping[str, Any]) -> Section:
    """From an analysis's resolved configuration."""
    model, probes = configuration["feature"]["model"], configuration["probes"]
    rows = [[f"the model {model}", _FEATURES[model]]] if model in _FEATURES else []
    sources = _FOREST_DATA | _CMB_DATA
    rows += [[f"the data {name}", sources.get(name, "your own")] for name in probes]
    if probes.keys() & _FOREST_DATA:
        rows += _FOREST_METHOD
    if any(options.get("patchy") for options in probes.values()):
        rows.append(["patchy reionization", "Molaro et al. 2022, arXiv:2109.06897"])
    sampler = ["emcee"] if configuration.get("sampler", {}).get("method") == "emcee" else []
    rows.append(["software", ", ".join(["undula", "CAMB", *sampler, "GetDist"])])
    return Section("Credits", [Table(["for", "cite"], rows, "What this result rests on.")])
