"""Tables from the names that users type to code that is imported only when asked for."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Any

from undula.errors import UndulaError


def load(kind: str, name: object, table: Mapping[str, str]) -> Any:
    """The object that `table` gives for `name`, as "module:attribute"."""
    if not isinstance(name, str) or name not in table:
        raise unknown(kind, name, table)
    return resolve_name(table[name])


def unknown(kind: str, name: object, known: Iterable[str]) -> UndulaError:
    """The error for a name that is not among the known ones."""
    choices = list(known)
    close = get_close_matches(str(name), choices, n=1)
    hint = f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"
    return UndulaError(f"unknown {kind} {name!r}: {hint}" if choices else f"no {kind} {name!r}")
