"""The files of one snapshot: Gadget-style HDF5, whole or in parts, or a bigfile folder."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from undula.errors import UndulaError
from undula.simulation.external import bigfile

# Where the codes keep what describes a run. A later group wins.
_GROUPS = ("Config", "Parameters", "Units", "Cosmology", "HydroScheme", "Header")
_PART = re.compile(r"(.*)\.\d+(\.hdf5|\.h5)")


class ParticleFiles:
    """`path` is a file, any one of the parts, or the folder that holds them."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_bigfile = path, (path / "Header").is_dir()
        if self.is_bigfile:
            with reading(path):
                self.header = _plain(bigfile.read_attributes(path / "Header"))
            self.files = sorted(each for each in path.glob("[04]/*/*") if each.is_file())
        else:
            first = _first_file(path)
            self.header = _hdf5_header(first)
            self.files = _all_parts(first, self.header)

    def groups(self, particle_type: int) -> Iterator[Mapping[str, Any]]:
        """For each part that holds such particles: their arrays by name, not yet read."""
        if self.is_bigfile:
            yield from filter(None, [bigfile.blocks(self.path / str(particle_type))])
            return
        for path in self.files:
            with reading(path), h5py.File(path) as file:
                if len(group := file.get(f"PartType{particle_type}", ())):
                    yield group


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        cause = " ".join(str(error).split())
        raise UndulaError(f"{path} is damaged, or is not a snapshot: {cause}") from error


def _first_file(path: Path) -> Path:
    if path.is_file():
        return path
    if not path.is_dir():
        raise UndulaError(f"there is no snapshot at {path}")
    found = sorted([*path.glob("*.0.hdf5"), *path.glob("*.0.h5")])
    if len(found) != 1:
        raise UndulaError(f"{path} is not the folder of one snapshot in parts: name a file in it")
    return found[0]


def _all_parts(path: Path, header: Mapping[str, Any]) -> list[Path]:
    count = header.get("NumFilesPerSnapshot", 1)
    if count <= 1:
        return [path]
    if not (name := _PART.fullmatch(path.name)):
        raise UndulaError(f"{path} is one of {count} parts, but is not named like NAME.0.hdf5")
    parts = [path.with_name(f"{name[1]}.{index}{name[2]}") for index in range(count)]
    for part in parts:
        if not part.is_file():
            raise UndulaError(f"{part} is missing: the snapshot has {count} parts")
        if _hdf5_header(part).get("Time") != header.get("Time"):
            raise UndulaError(f"{part} and {path} are from different times")
    return parts


def _hdf5_header(path: Path) -> dict[str, Any]:
    with reading(path), h5py.File(path) as file:
        if "Header" not in file:
            raise UndulaError(f"{path} has no Header, so it is not a Gadget-style snapshot")
        return _plain(
            {k: x for name in _GROUPS if name in file for k, x in file[name].attrs.items()}
        )


def _plain(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """SWIFT and MP-Gadget store a single value as an array of one."""
    values = {name: np.squeeze(value).tolist() for name, value in attributes.items()}
    return {k: x.decode(errors="replace") if isinstance(x, bytes) else x for k, x in values.items()}
