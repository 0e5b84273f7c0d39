"""MP-Gadget's file format: a folder for each array, with a text header and raw files.

The `bigfile` package has no wheels, and would ask every user for a C compiler.
"""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from undula.arrays import Array

_HEADER, _ATTRIBUTES = "header", "attr-v2"


class Block:
    """One array, whose rows are read by slices, like an HDF5 data set's."""

    def __init__(self, folder: Path) -> None:
        text = (folder / _HEADER).read_text()
        _, dtype, _, columns, *_ = text.split()
        files = re.findall(r"^([0-9A-F]{6}): (\d+)", text, re.MULTILINE)
        self._files = [(folder / name, int(rows)) for name, rows in files]
        self._row = np.dtype((dtype, () if columns == "1" else (int(columns),)))
        self.shape = (sum(rows for _, rows in self._files), *self._row.shape)
        self.attrs: dict[str, Any] = {}

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.shape[0])
        pieces = [np.empty(0, self._row)]
        for path, size in self._files:
            first, last = max(start, 0), min(stop, size)
            if first < last:
                if path.stat().st_size != size * self._row.itemsize:
                    raise OSError(f"{path} is cut short")
                offset = first * self._row.itemsize
                pieces.append(np.fromfile(path, self._row, last - first, offset=offset))
            start, stop = start - size, stop - size
        return np.concatenate(pieces)


def blocks(folder: Path) -> dict[str, Block]:
    return {path.parent.name: Block(path.parent) for path in folder.glob(f"*/{_HEADER}")}


def read_attributes(folder: Path) -> dict[str, Array]:
    lines = (folder / _ATTRIBUTES).read_text(errors="replace").splitlines()
    rows = (line.partition("#")[0].split() for line in lines)
    return {
        name: np.frombuffer(bytes.fromhex("".join(digits)), dtype)
        for name, dtype, _, *digits in rows
    }


def write_attributes(folder: Path, attributes: Mapping[str, Any]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _HEADER).write_text("DTYPE: <i8\nNMEMB: 0\nNFILE: 0\n")
    arrays = {name: np.asarray(value) for name, value in attributes.items()}
    lines = (f"{name} {x.dtype.str} {x.size} {x.tobytes().hex()} #\n" for name, x in arrays.items())
    (folder / _ATTRIBUTES).write_text("".join(lines))


def write_block(folder: Path, values: Array) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    values.tofile(folder / "000000")
    # The sum of the bytes, then the same folded into 16 bits, as System V's `sum` has it.
    total = int(values.view(np.uint8).sum(dtype=np.uint32))
    folded = sum(divmod(sum(divmod(total, 1 << 16)), 1 << 16))
    (folder / _HEADER).write_text(
        f"DTYPE: {values.dtype.str}\nNMEMB: {values[0].size}\nNFILE: 1\n"
        f"000000: {len(values)} : {total} : {folded}\n"
    )
