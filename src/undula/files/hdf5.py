"""HDF5 files that say what they are, are written atomically, and notice damage."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from undula.errors import MachineError, UndulaError
from undula.files import atomic


@contextmanager
def writing(path: Path, kind: str, format_version: int) -> Iterator[h5py.File]:
    # The newer layout has checksums on its metadata; `fletcher32` adds them to a data set.
    # With a cache of chunks, a full disk crashes HDF5 as the file closes.
    try:
        with (
            atomic.replacing(path) as temporary,
            h5py.File(temporary, "w", libver="v110", rdcc_nbytes=0) as file,
        ):
            file.attrs.update(kind=kind, format_version=format_version)
            yield file
    except RuntimeError as error:
        raise MachineError(f"cannot write {path}: is the disk full?") from error


@contextmanager
def reading(path: Path, kind: str, format_version: int) -> Iterator[h5py.File]:
    """Of that format or an earlier one, which the caller migrates."""
    if not path.is_file():
        raise UndulaError(f"there is no {kind} at {path}")
    try:
        with h5py.File(path) as file:
            if file.attrs["kind"] != kind:
                raise UndulaError(f"{path} is a {file.attrs['kind']}, not a {kind}")
            if (found := file.attrs["format_version"]) > format_version:
                raise UndulaError(
                    f"{path} has format {found}, and this undula reads {format_version}"
                )
            yield file
    except (OSError, KeyError, RuntimeError) as error:
        raise UndulaError(f"{path} is damaged, or is not a {kind}") from error
