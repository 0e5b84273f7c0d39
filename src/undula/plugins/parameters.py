"""undula's parameters and their own priors, as Cobaya's `params` block."""

from collections.abc import Iterable, Mapping
from math import isinf, isnan, log10
from typing import Any

import numpy as np

from undula.arrays import Array, batch_of_one
from undula.priors.distributions import (
    Distribution,
    Fixed,
    InverseUniform,
    LogUniform,
    Normal,
    Uniform,
)
from undula.priors.parameters import Parameter

DARK_RADIATION = "xi_dark"
"""The forest's xi. CamSpec has a parameter of that name."""

# A chain's first steps, as a share of the prior's central 68%.
_FIRST_STEP = 0.05


def cobaya_name(name: str) -> str:
    """Cobaya's names are Python's, so T0_z4.2 becomes T0_z4p2."""
    return name.replace(".", "p")


def point_of(parameters: Iterable[Parameter], values: Mapping[str, float]) -> dict[str, Array]:
    """A batch of one point, from values by Cobaya's names."""
    return batch_of_one({each.name: values[cobaya_name(each.name)] for each in parameters})


def params_block(
    parameters: Iterable[Parameter], distributions: Mapping[str, Distribution]
) -> dict[str, Any]:
    block: dict[str, Any] = {}
    for each in parameters:
        block |= entries(cobaya_name(each.name), each.label, distributions[each.name])
    return block


def entries(name: str, label: str, shape: Distribution) -> dict[str, Any]:
    """One parameter, and the one that is sampled in its place if its prior is flat in another.

    Cobaya's PolyChord draws evenly between the bounds, whatever the density.
    """
    match shape:
        case Fixed():
            return {name: {"latex": label} | ({} if isnan(shape.value) else {"value": shape.value})}
        case LogUniform():
            sampled, sampled_label = f"log10_{name}", rf"\log_{{10}}|{label}|"
            ends = [log10(abs(end)) for end in (shape.lower, shape.upper)]
            formula = f"{'-' * (shape.upper < 0)}10**{sampled}"
        case InverseUniform():
            sampled, sampled_label = f"inverse_{name}", f"1/{label}"
            ends, formula = [1 / shape.lower, 1 / shape.upper], f"1/{sampled}"
        case _:
            return {name: _sampled(shape, label)}
    return {
        sampled: _sampled(Uniform(*sorted(ends)), sampled_label) | {"drop": True},
        name: {"value": f"lambda {sampled}: {formula}", "latex": label},
    }


def _sampled(shape: Uniform | Normal, label: str) -> dict[str, Any]:
    prior: dict[str, Any] = {"min": float(shape.lower), "max": float(shape.upper)}
    if isinstance(shape, Normal):
        bell = {"loc": float(shape.mean), "scale": float(shape.std)}
        uncut = isinf(shape.lower) and isinf(shape.upper)
        prior = {"dist": "norm", **bell} if uncut else {"dist": "truncnorm", **bell, **prior}
    step = _FIRST_STEP * np.ptp(shape.quantile(np.array([0.16, 0.84])))
    return {"prior": prior, "proposal": float(f"{step:.2g}"), "latex": label}
