"""Public data files, found in `UNDULA_DATA` or the cache, or else downloaded. Always verified."""

import hashlib
import os
from pathlib import Path

from undula import progress
from undula.errors import UndulaError
from undula.files import atomic, cache, sources
from undula.files.checksum import sha256
from undula.registry import unknown


def path(name: str) -> Path:
    """The verified file `name`, such as "uvb/TREECOOL_fg20_eff_default.dat"."""
    if found := find(name):
        return found
    with cache.locked(f"data/{name}") as destination:
        # Another command may have fetched it while this one waited for the lock.
        return find(name) or _download(name, destination)


def find(name: str) -> Path | None:
    """The verified file, if it is on this machine already."""
    source = _source(name)
    mirror = os.environ.get("UNDULA_DATA")
    if mirror and (provided := Path(mirror) / name).exists():
        if sha256(provided) != source.sha256:
            raise UndulaError(
                f"{provided} (in UNDULA_DATA) is corrupt: its checksum is not that of "
                f"{source.address}"
            )
        return provided
    stored = cache.location() / "data" / name
    return stored if stored.exists() and sha256(stored) == source.sha256 else None


def names(*selection: str) -> list[str]:
    """The files of the selected data sets (folders) or names. With no selection, all."""
    everything = list(sources.registry())
    folders = dict.fromkeys(name.partition("/")[0] for name in everything)
    for choice in selection:
        if choice not in folders and choice not in everything:
            raise unknown("data set", choice, folders)
    chosen = set(selection or folders)
    return [name for name in everything if {name, name.partition("/")[0]} & chosen]


def download(*selection: str) -> list[Path]:
    """Make sure that the selected data sets are on this machine. With no selection, all."""
    return [path(name) for name in names(*selection)]


def _source(name: str) -> sources.Source:
    if name not in sources.registry():
        raise unknown("data file", name, sources.registry())
    return sources.registry()[name]


def _download(name: str, destination: Path) -> Path:
    source = _source(name)
    try:
        with progress.task(f"Downloading {name}"):
            content = source.read()
        if hashlib.sha256(content).hexdigest() != source.sha256:
            raise OSError("what arrived has the wrong checksum")
    except OSError as error:
        raise UndulaError(
            f"cannot get {source.address} ({error}): "
            f"put it at {name} in a folder, and set UNDULA_DATA to that folder"
        ) from error
    with atomic.replacing(destination) as temporary:
        temporary.write_bytes(content)
    return destination
