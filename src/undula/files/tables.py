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
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eEdD][+-]?\d+)?", re.ASCII)
_DECIMAL = re.compile(r"\d[.,]\d")
_FAILED_NUMBER = re.compile(r"[+-]?(nan|inf|infinity|n/?a)", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#(N/?[ADV]\b|[A-Z][A-Z/0]+[!?])")
# Between headings that hold spaces: "k [s/km]  P [km/s]", and CLASS's "1:k (h/Mpc)  2:P".
_BETWEEN_HEADINGS = re.compile(r"\s+(?![\s(\[])")


@dataclass(frozen=True)
class NumberTable:
    """`preamble` is all the text above the numbers, and `lines` the number of each row's line.

    `headings` is empty if there are none. A column may hold text, as long as nobody reads it.
    """

    path: Path
    preamble: str
    headings: Sequence[str]
    lines: Sequence[int]
    cells: Sequence[Sequence[str]]

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def rows(self) -> Array:
        return np.column_stack([self.column(i) for i in range(self.width)])

    def column(self, index: int) -> Array:
        for line, cell in zip(self.lines, self.cells[index], strict=True):
            if not (_NUMBER.fullmatch(cell) and np.isfinite(_value(cell))):
                raise UndulaError(f"{self.path}, line {line}: {cell!r} is not a number")
        return np.array([_value(cell) for cell in self.cells[index]])


def plain_name(heading: str) -> str:
    """In lower case, without numbering, units or punctuation."""
    return re.sub(r"^\d+:|\s+[(\[].*|\[.*|[\W_]", "", heading).lower()


def read_table(path: Path) -> NumberTable:
    """A title, comments and blank rows are passed over. Any other row must be whole."""
    # Such an error would otherwise pass for a comment, and take its row with it.
    text = _SPREADSHEET_ERROR.sub("NaN", _text(path)).replace("−", "-")
    rows: dict[int, list[str]] = {}
    above: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        cells = [] if _COMMENT.match(line) else _cells(line.partition("#")[0])
        if re.search(r"\w", "".join(cells)) and (rows or _starts_the_numbers(cells)):
            rows[number] = cells
        elif re.search(r"\w", line) and not rows:
            above.append(line)
    if not rows:
        raise UndulaError(f"{path} holds no rows of numbers")
    width = len(next(iter(rows.values())))
    for number in (number for number, cells in rows.items() if len(cells) != width):
        raise UndulaError(
            f"{path}, line {number}: {len(rows[number])} columns, where line {min(rows)} has "
            f"{width}. If one of them is a note, start it with #"
        )
    headings, columns = _headings(above, width), list(zip(*rows.values(), strict=True))
    used = [i for i in range(width) if any(columns[i])]
    return NumberTable(
        path,
        "\n".join(above),
        [headings[i] for i in used if headings],
        list(rows),
        [columns[i] for i in used],
    )


def _text(path: Path) -> str:
    try:
        return str(from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best())
    except OSError as error:
        raise UndulaError(f"cannot read {path}: {error.strerror}") from error


def _cells(line: str) -> list[str]:
    """A comma between cells that spaces also separate, as in "0,5 1,2", is a decimal one."""
    separator = next((each for each in _SEPARATORS if each in line.strip()), None)
    if separator is None or (separator == "," and re.search(r"\d\s+[+-]?\d+,\d", line)):
        return line.split()
    return [cell.strip().strip('"') for cell in next(csv.reader([line], delimiter=separator))]


def _starts_the_numbers(cells: Sequence[str]) -> bool:
    """A row with a bad cell counts, so that it is an error and is not lost as a title."""
    filled = [cell for cell in cells if cell]
    numbers = [bool(_NUMBER.fullmatch(cell) or _FAILED_NUMBER.fullmatch(cell)) for cell in filled]
    pair = len(cells) == 2 and (numbers[0] or (numbers[-1] and all(map(_DECIMAL.search, cells))))
    return sum(numbers) >= max(len(filled) / 2, 2) or pair


def _value(cell: str) -> float:
    return float(cell.lower().replace("d", "e").replace(",", "."))


def _headings(above: Sequence[str], columns: int) -> list[str]:
    for line in above[-1:]:
        line = _COMMENT.sub("", line, count=1) if _COMMENT.match(line) else line
        for cells in (_cells(line), _BETWEEN_HEADINGS.split(line.strip())):
            if len(cells) == columns:
                return cells
    return []
