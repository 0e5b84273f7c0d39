"""The user's writable cache, which several commands may use at once."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from filelock import FileLock
from platformdirs import user_cache_path

from undula.errors import UndulaError
from undula.files import atomic
from undula.files.checksum import sha256


def location() -> Path:
    """`UNDULA_CACHE`, or else the platform's cache folder. It need not exist yet."""
    return Path(os.environ.get("UNDULA_CACHE") or user_cache_path("undula"))


def folder(name: str) -> Path:
    """A writable folder within the cache."""
    path = location() / name
    try:
        path.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path).close()
    except OSError as error:
        raise UndulaError(
            f"cannot write the cache {path} ({error.strerror}): set UNDULA_CACHE to another folder"
        ) from error
    return path


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """Yield the path of a cache entry, once no other process holds it."""
    entry = Path(name)
    parent = folder(str(entry.parent))
    with FileLock(parent / f".{entry.name}.lock"):
        yield parent / entry.name


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """The entry `name`, which `write(path)` makes if it is missing or damaged.

    The name must hold everything that the content depends on, its format version included.
    """
    with locked(name) as path:
        record = path.with_name(f"{path.name}.sha256")
        if not (path.exists() and record.exists() and record.read_bytes() == sha256(path).encode()):
            with atomic.replacing(path) as temporary:
                write(temporary)
            atomic.write_text(record, sha256(path))
        return path
