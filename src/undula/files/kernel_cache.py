"""Numba's cache of machine code, made safe against damage and against commands side by side."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from filelock import FileLock

_DIGEST_BYTES = 32


def guard(dispatcher: Any) -> None:
    """Each file ends in its checksum, which Numba does not read. A damaged one is compiled anew."""
    files = dispatcher._cache._cache_file
    index, open_for_write = Path(files._index_path), files._open_for_write
    load, save = files.load, files.save

    @contextmanager
    def signing(path: str) -> Iterator[BytesIO]:
        yield (content := BytesIO())
        with open_for_write(path) as file:
            file.write(_signed(content.getvalue()))

    def load_if_whole(key: Any) -> Any:
        for path in index.parent.glob(f"{index.stem}.*nb[ic]"):
            if (content := path.read_bytes()) != _signed(content[:-_DIGEST_BYTES]):
                path.unlink(missing_ok=True)
        return load(key)

    def save_in_turn(key: Any, data: Any) -> None:
        """Two processes would give the code for different types the same file's name."""
        with FileLock(index.with_suffix(".lock")):
            save(key, data)

    files._open_for_write, files.load, files.save = signing, load_if_whole, save_in_turn


def _signed(content: bytes) -> bytes:
    return content + hashlib.sha256(content).digest()
