"""Components for Cobaya: the theory `Primordial`, and the likelihoods `Cmb` and `Forest`.

They are imported on first use, so that writing a Cobaya input does not need Cobaya.
"""

from pkgutil import resolve_name
from typing import Any

_COMPONENTS = {
    "Primordial": "undula.plugins.primordial:Primordial",
    "Cmb": "undula.plugins.cmb:Cmb",
    "Forest": "undula.plugins.forest:Forest",
}


def __getattr__(name: str) -> Any:
    if name not in _COMPONENTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(_COMPONENTS[name])
