"""Tables of numbers, however a person, a spreadsheet or a Boltzmann code has saved them."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from charset_normalizer import from_bytes

from undula.arrays import Array
from undula.errors import UndulaError

_SEPARATORS = ";\t|,"
_COMMENT = re.compile(r"\s*[#%!]+\s*")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eEdD][+-]?\d+)?")
# Between headings that hold spaces: "k [s/km]  P [km/s]", and CLASS's "1:k (h/Mpc)  2:P".
_BETWEEN_HEADINGS = re.compile(r"\s+(?![\s(\[])")


@dataclass(frozen=True)
class NumberTable:
    """`headings` is empty if there are none. `preamble` is all the text above the numbers."""

    path: Path
    preamble: str
    headings: Sequence[str]
    rows: Array

    @property
    def names(self) -> list[str]:
        """The headings in lower case, without numbering, units or punctuation."""
        bare = (re.sub(r"^\d+:|\s+[(\[].*|\[.*", "", each) for each in self.headings)
        return [re.sub(r"[\W_]", "", each).lower() for each in bare]


def read_table(path: Path) -> NumberTable:
    """A title, comments and blank rows are passed over. Any other row must be whole."""
    lines = _text(path).replace("−", "-").splitlines()
    rows: list[list[float]] = []
    above: list[str] = []
    for number, line in enumerate(lines, 1):
        cells = _cells(line.partition("#")[0])
        if not re.search(r"\w", line) or (rows and _COMMENT.match(line)):
            continue
        if not rows and not _starts_the_numbers(cells):
            above.append(line)
            continue
        if rows and len(cells) != len(rows[0]):
            raise UndulaError(
                f"{path}, line {number}: {len(cells)} columns, where those above have "
                f"{len(rows[0])}. If it is a note, start it with #"
            )
        rows.append([_number(cell, f"{path}, line {number}") for cell in cells])
    if not rows:
        raise UndulaError(f"{path} holds no rows of numbers")
    return NumberTable(path, "\n".join(above), _headings(above, len(rows[0])), np.array(rows))


def _text(path: Path) -> str:
    try:
        return str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best())
    except OSError as error:
        raise UndulaError(f"cannot read {path}: {error.strerror}") from error


def _cells(line: str) -> list[str]:
    """A comma between cells that spaces also separate, as in "0,5 1,2", is a decimal one."""
    separator = next((each for each in _SEPARATORS if each in line), None)
    if separator is None or (separator == "," and re.search(r"\d\s+[+-]?\d+,\d", line)):
        return line.split()
    cells = next(csv.reader([line.strip(f"{separator} ")], delimiter=separator), [])
    return [cell.strip().strip('"') for cell in cells]


def _starts_the_numbers(cells: Sequence[str]) -> bool:
    """A row with one bad cell counts, so that it is an error and is not lost as a title."""
    numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    return sum(numbers) >= max(len(cells) - 1, 2) or (len(cells) == 2 and numbers[0])


def _number(cell: str, where: str) -> float:
    if not _NUMBER.fullmatch(cell):
        raise UndulaError(f"{where}: {cell!r} is not a number")
    return float(re.sub("[dD]", "e", cell).replace(",", "."))


def _headings(above: Sequence[str], columns: int) -> list[str]:
    for line in above[-1:]:
        line = _COMMENT.sub("", line, count=1) if _COMMENT.match(line) else line
        for cells in (_cells(line), _BETWEEN_HEADINGS.split(line.strip())):
            if len(cells) == columns:
                return cells
    return []
