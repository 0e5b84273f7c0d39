"""Writes that either finish or leave the old file whole."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The suffix stays, because NumPy and Matplotlib choose the format by it.
    temporary = path.with_name(f".{path.stem}.{uuid4().hex[:8]}.partial{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def remove_leftovers(folder: Path, prefix: str = "") -> None:
    """Delete what killed writers left of files whose names start so. Hold their lock first."""
    for path in folder.glob(f".{prefix}*.{'[0-9a-f]' * 8}.partial*"):
        path.unlink(missing_ok=True)


def copy(source: Path, path: Path) -> None:
    with replacing(path) as temporary:
        shutil.copyfile(source, temporary)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    write_text(path, to_json(content) + "\n")


def to_json(content: Any) -> str:
    """Strict JSON, with arrays as lists. A NaN raises rather than passing as a result."""
    return json.dumps(content, indent=2, allow_nan=False, default=lambda array: array.tolist())
