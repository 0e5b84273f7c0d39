"""Probes by the names that a configuration gives them."""

from collections.abc import Mapping, Sequence
from typing import Any

from undula import registry
from undula.features.base import Feature
from undula.probes.base import Probe, ProbeOptions

PROBES = {
    "planck": "undula.probes.cmb.options:CmbOptions",
    "plik-lite": "undula.probes.cmb.options:CmbOptions",
    "planck-lowl-tt": "undula.probes.cmb.options:CmbOptions",
    "planck-lowl-ee": "undula.probes.cmb.options:CmbOptions",
    "planck-lensing": "undula.probes.cmb.options:CmbOptions",
    "act-dr6": "undula.probes.cmb.options:CmbOptions",
    "spt3g-2018": "undula.probes.cmb.options:CmbOptions",
    "boera2019": "undula.probes.forest.options:ForestOptions",
    "karacayli2022": "undula.probes.forest.options:ForestOptions",
    "irsic2017": "undula.probes.forest.options:ForestOptions",
    "forest-table": "undula.probes.forest.options:ForestOptions",
}


def parse_probe(name: str, options: Mapping[str, Any]) -> ProbeOptions:
    return registry.load("probe", name, PROBES).parse({**options, "name": name}, f"probes.{name}")


def build_probes(entries: Sequence[ProbeOptions], feature: Feature) -> list[Probe]:
    """One probe for each class of entry."""
    kinds = dict.fromkeys(entry.__class__ for entry in entries)
    probes = [
        kind.build([entry for entry in entries if type(entry) is kind], feature) for kind in kinds
    ]
    shared = {name: value for probe in probes for name, value in probe.offers().items()}
    return [probe.taking(shared) for probe in probes]
