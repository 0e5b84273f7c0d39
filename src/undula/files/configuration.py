"""Reading YAML configurations and packaged examples, and applying `--set`."""

import io
import re
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any, TypeAlias

from ruamel.yaml import YAML, YAMLError

from undula.errors import UndulaError
from undula.registry import unknown

Configuration: TypeAlias = str | Path | Mapping[str, Any]
"""A YAML file, the name of a packaged example, or what either would hold."""

Overrides: TypeAlias = Iterable[str] | Mapping[str, Any]
"""Texts such as "feature.nodes=2", or a mapping such as {"feature.nodes": 2}."""

_EXAMPLES = Path(__file__).parents[1] / "examples"


def read(
    configuration: Configuration,
    overrides: Overrides = (),
    *,
    expand: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> dict[str, Any]:
    """The keys of a configuration, overridden but not yet validated.

    `expand` rewrites short forms as mappings, so that an override can reach into them.
    """
    if isinstance(configuration, Mapping):
        content = deepcopy(dict(configuration))
    else:
        content = _parse(_locate(configuration).read_bytes(), str(configuration))
    if not isinstance(content, dict):
        raise UndulaError(f"{configuration} must hold `key: value` lines, as `undula examples` do")
    content = expand(content)
    for key, value in assignments(overrides).items():
        _assign(content, key, value)
        content = expand(content)
    return content


def with_seed(overrides: Overrides, seed: int | None) -> dict[str, Any]:
    return assignments(overrides) | ({} if seed is None else {"seed": seed})


def assignments(texts: Overrides) -> dict[str, Any]:
    """Each "name=value" as a name and its value, which is read as YAML."""
    if isinstance(texts, Mapping):
        return dict(texts)
    values = {}
    for text in [texts] if isinstance(texts, str) else texts:
        name, equals, value = text.partition("=")
        if not (name.strip() and equals):
            raise UndulaError(f"expected name=value, not {text!r}")
        if name.strip() in values:
            raise UndulaError(f"{name.strip()} is given twice")
        values[name.strip()] = _parse(value, repr(text))
    return values


def to_yaml(content: Mapping[str, Any]) -> str:
    text, writer = io.StringIO(), YAML(typ="safe", pure=True)
    writer.default_flow_style = False
    writer.dump(dict(content), text)
    return text.getvalue()


def examples() -> dict[str, str]:
    """Each packaged example's name, with the comment on its first line."""
    return {
        path.stem: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for path in sorted(_EXAMPLES.glob("*.yaml"))
    }


def example(name: str) -> str:
    """The text of a packaged example."""
    if name not in examples():
        raise unknown("example", name, examples())
    return (_EXAMPLES / f"{name}.yaml").read_text(encoding="utf-8")


def _locate(name: str | Path) -> Path:
    if Path(name).exists() and not Path(name).is_dir():
        return Path(name)
    if str(name) in examples():
        return _EXAMPLES / f"{name}.yaml"
    raise UndulaError(f"{str(name)!r} is neither a file nor an example ({', '.join(examples())})")


def _parse(text: str | bytes, origin: str) -> Any:
    # YAML 1.2 reads 2e-9 as a number, and a repeated key is an error rather than a silent loss.
    try:
        return YAML(typ="safe", pure=True).load(text)
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise UndulaError(f"{origin}{line} is not valid YAML: {problem}") from None


def _assign(content: dict[str, Any], key: str, value: Any) -> None:
    # A dot before a digit belongs to a name such as T0_z4.2.
    *parents, last = re.split(r"\.(?!\d)", key)
    for parent in parents:
        if not isinstance(inner := content.get(parent), dict | None):
            raise UndulaError(f"cannot set {key}: {parent} has no keys")
        # A copy, since YAML's aliases share one mapping.
        content[parent] = dict(inner or {})
        content = content[parent]
    content[last] = value
