"""Output folders, each of which belongs to one configuration."""

import json
import platform
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from undula.errors import UndulaError
from undula.files import atomic

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_LIBRARIES = ("undula", "numpy", "scipy", "camb", "emcee", "jax", "numba")


@contextmanager
def output_folder(
    path: str | Path,
    *,
    command: str,
    configuration: Mapping[str, Any],
    products: Iterable[str],
    inputs: Mapping[str, str] | None = None,
    migrate: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> Iterator[Path]:
    """Claim a folder for one job, for the length of the block.

    Whatever `products` are already there came from the same job, which may resume from them.

    Parameters
    ----------
    configuration
        Resolved, with its seed, and ready for JSON.
    products
        The files and folders that the job writes. Nobody else's of those names are overwritten.
    inputs
        Checksums of whatever else decides the result.
    migrate
        Brings the configuration that an earlier release stored to today's form.
    """
    folder = Path(path)
    job = {"command": command, "configuration": configuration, "inputs": inputs or {}}
    job = json.loads(atomic.to_json(job))
    with _locked(folder):
        old = read_json(folder / MANIFEST, FORMAT_VERSION) if (folder / MANIFEST).exists() else {}
        if any((folder / name).exists() for name in old.get("products", ())):
            stored = migrate(old.get("configuration", {}))
            _refuse_another_job(folder, old | {"configuration": stored}, job)
        else:
            _start(folder, job, list(products))
        atomic.remove_leftovers(folder)
        yield folder


def read_json(path: Path, format_version: int) -> dict[str, Any]:
    """A JSON file that undula stored, in the format that this release reads."""
    try:
        content = json.loads(path.read_bytes())
        found = content["format_version"]
    except (ValueError, KeyError, TypeError) as error:
        raise UndulaError(f"{path} is damaged, or was not written by undula") from error
    if found != format_version:
        raise UndulaError(f"{path} has format {found}, and this undula reads {format_version}")
    return content


def versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES} | {"python": platform.python_version()}


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / ".lock", blocking=False))
        except Timeout:
            raise UndulaError(f"another command is writing to {folder}") from None
        except OSError as error:
            raise UndulaError(f"cannot write to the folder {folder}: {error.strerror}") from error
        yield


def _start(folder: Path, job: Mapping[str, Any], products: list[str]) -> None:
    for name in products:
        if (folder / name).exists():
            raise UndulaError(f"{folder} holds a {name} without a manifest for it: choose another")
    manifest = {"format_version": FORMAT_VERSION, **job, "products": products}
    atomic.write_json(folder / MANIFEST, manifest | {"versions": versions()})


def _refuse_another_job(folder: Path, manifest: Mapping[str, Any], job: Mapping[str, Any]) -> None:
    if manifest.get("command") != job["command"]:
        changes = [f"it is from `undula {manifest.get('command')}`"]
    else:
        changes = list(differences(manifest.get("configuration"), job["configuration"]))
        # Checksums would tell a reader nothing.
        inputs = differences(manifest.get("inputs"), job["inputs"])
        changes += [f"its {change.partition(' was ')[0]} has changed" for change in inputs]
    if changes:
        raise UndulaError(
            f"{folder} holds the results of another configuration ({'; '.join(changes)}): "
            "choose another folder"
        )


def differences(old: Any, new: Any, keys: tuple[str, ...] = ()) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            # An option that an earlier release lacked was off.
            if key in old or not (new[key] is False or new[key] in ([], {})):
                yield from differences(old.get(key), new.get(key), (*keys, key))
    elif old != new:
        yield f"{'.'.join(keys)} was {json.dumps(old)}, now {json.dumps(new)}"
