"""A user's linear power spectrum, or its ratio to ΛCDM's, from a file."""

import re
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from undula.arrays import Array, Points, count
from undula.errors import UndulaError
from undula.features.base import BASELINE_H, LateFeature
from undula.files.checksum import sha256
from undula.files.tables import NumberTable, plain_name, read_table
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter, Prior

NEEDED_HMPC = (0.5, 40.0)
"""The scales that shape the forest. Beyond a table's ends, its ratio keeps its last values."""

_WIDEST_GAP_LN_K = 0.3
_LARGEST_MISS = 0.05  # in the ratio, integrated over ln k
_LARGE_SCALES_HMPC = 0.03
_LARGEST_OFFSET = 0.05  # the growth from z = 5 to 4.8 is 7%
_STATED_UNITS = {"h/Mpc": r"h\s*/\s*Mpc|k\s*/\s*h\b|k_hmpc", "1/Mpc": r"\b1\s*/\s*Mpc|k_mpc"}


class Table(LateFeature):
    """The column of k is the first, unless another's heading says so.

    Attributes
    ----------
    reference
        ΛCDM at the same redshift, in the same form. Without it, `file` holds a ratio.
    k_units
        Needed unless the header states them.
    column
        Counted from 1. Needed if there are more than two.
    holds
        Whether that column is a power, or a transfer function, which is then squared.
    """

    model: Literal["table"] = "table"
    file: Path
    reference: Path | None = None
    k_units: Literal["h/Mpc", "1/Mpc"] | None = None
    column: int | None = None
    holds: Literal["power", "transfer"] | None = None

    @property
    def name(self) -> str:
        return f"the table {self.file.name}"

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return ()

    def prior(self) -> Prior:
        return Independent({})

    def checksums(self) -> dict[str, str]:
        return {name: sha256(table.path) for name, table in self._tables.items()}

    def check(self, points: Points) -> None:
        self.require(*NEEDED_HMPC)

    def require(self, lowest_hmpc: float, highest_hmpc: float) -> None:
        """Raise unless every file covers these scales, with no wide gap."""
        for table in self._tables.values():
            k = self._columns(table)[0]
            if k[0] > lowest_hmpc * 1.001 or k[-1] < highest_hmpc * 0.999:
                raise UndulaError(
                    f"{table.path} is too short: it spans {k[0]:.3g} to {k[-1]:.3g} h/Mpc, and "
                    f"{lowest_hmpc:g} to {highest_hmpc:g} is needed"
                )
            gaps = np.diff(np.log(k)) * (k[1:] > lowest_hmpc) * (k[:-1] < highest_hmpc)
            if gaps[i := int(gaps.argmax())] > _WIDEST_GAP_LN_K:
                raise UndulaError(
                    f"{table.path} is too coarse: it has no row between {k[i]:.3g} and "
                    f"{k[i + 1]:.3g} h/Mpc, and at least 8 a decade are needed"
                )
        self._refuse_undersampled(lowest_hmpc, highest_hmpc)

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        known, ratio = self.rows
        # Never in ln P, since T may cross zero.
        curve = PchipInterpolator(np.log(known), ratio)
        values = curve(np.log(np.clip(k_hmpc, known[0], known[-1])))
        return np.broadcast_to(np.sqrt(np.maximum(values, 0)), (count(points), len(k_hmpc)))

    @cached_property
    def rows(self) -> tuple[Array, Array]:
        """k in h/Mpc, and the power over ΛCDM's."""
        k, ratio = self._columns(self._tables["file"])
        if self.reference:
            known, plain = self._columns(self._tables["reference"])
            if plain.min() <= 0:
                raise UndulaError(f"{self.reference} must be ΛCDM, but its power reaches zero")
            both = (k >= known[0] * 0.999) & (k <= known[-1] * 1.001)
            k, ratio = k[both], ratio[both]
            ratio = ratio / np.exp(CubicSpline(np.log(known), np.log(plain))(np.log(k)))
        self._require_a_ratio(k, ratio)
        return k, ratio

    @cached_property
    def _tables(self) -> dict[str, NumberTable]:
        paths = {"file": self.file, "reference": self.reference}
        tables = {name: read_table(path) for name, path in paths.items() if path}
        stated = (re.search(r"\bz\s*=\s*(\d+\.?\d*)", each.preamble) for each in tables.values())
        if len(redshifts := {float(each[1]) for each in stated if each}) > 1:
            raise UndulaError(f"{self.file} and its reference are at redshifts {sorted(redshifts)}")
        return tables

    def _refuse_undersampled(self, lowest_hmpc: float, highest_hmpc: float) -> None:
        """Every other row, interpolated, must come near the rows between."""
        k, ratio = self.rows
        halved = PchipInterpolator(np.log(k[::2]), ratio[::2], extrapolate=False)
        miss = np.abs(np.nan_to_num(halved(np.log(k)) - ratio)) / np.maximum(ratio, 1)
        miss *= (k >= lowest_hmpc) & (k <= highest_hmpc)
        if miss @ np.gradient(np.log(k)) > _LARGEST_MISS:
            faulty = k[missed := miss > min(miss.max() / 2, 0.1)]
            raise UndulaError(
                f"{self.file} is too coarse for its own wiggles, or noisy, from {faulty[0]:.3g} to "
                f"{faulty[-1]:.3g} h/Mpc, where its power reaches {ratio[missed].max():.3g} times "
                "ΛCDM's. If that is real, give more rows; `undula campaign run CONFIG --out DIR` "
                "with this feature then covers a shape that the emulator has not learned"
            )

    def _columns(self, table: NumberTable) -> tuple[Array, Array]:
        width = table.width
        if width > 2 and not (self.column and self.holds):
            raise UndulaError(
                f"{table.path} has {width} columns: say which to take with `column`, and with "
                "`holds` whether it is a power or a transfer function"
            )
        of_k = _column_of_k(table)
        others = [i + 1 for i in range(width) if i != of_k]
        if not others or (column := self.column or others[0]) not in others:
            raise UndulaError(f"{table.path} has no column {self.column or 2} beside that of k")
        heading = table.headings[column - 1] if table.headings else ""
        if not self.holds and plain_name(heading) in ("t", "tk", "transfer", "transferfunction"):
            raise UndulaError(
                f"{table.path} has the column {heading!r}: say whether it is to be squared, with "
                "`holds: transfer`, or not, with `holds: power`"
            )
        k, values = table.column(of_k), table.column(column - 1)
        k, values = np.sort(k), values[np.argsort(k)]
        if len(k) < 4 or k[0] <= 0 or np.any(np.diff(k) == 0):
            raise UndulaError(f"{table.path} needs four or more rows, each with its own positive k")
        if self.holds != "transfer" and values.min() < 0:
            raise UndulaError(
                f"{table.path} has a negative power. If it is T(k), say `holds: transfer`"
            )
        k = k / (BASELINE_H if self._units(table) == "1/Mpc" else 1)
        return k, values**2 if self.holds == "transfer" else values

    def _units(self, table: NumberTable) -> str:
        heading = table.headings[_column_of_k(table)] if table.headings else ""
        stated = [unit for unit, words in _STATED_UNITS.items() if re.search(words, heading, re.I)]
        if stated and self.k_units not in (None, *stated):
            raise UndulaError(f"k_units is {self.k_units}, but {table.path} says {heading!r}")
        if not (stated or self.k_units):
            raise UndulaError(
                f"{table.path} does not state k's units: give k_units, h/Mpc or 1/Mpc"
            )
        return self.k_units or stated[0]

    def _require_a_ratio(self, k: Array, ratio: Array) -> None:
        large = ratio[(k <= _LARGE_SCALES_HMPC) | (k == k[:1])]
        if not len(large) or np.abs(np.log(large + 1e-30)).max() > np.log(2):
            advice = (
                "it and its reference must have the same units and redshift"
                if self.reference
                else "if it is a spectrum, give ΛCDM's as `reference`"
            )
            raise UndulaError(f"{self.file} is not close to ΛCDM on its largest scales: {advice}")
        if self.reference and k[0] <= _LARGE_SCALES_HMPC and abs(ratio[0] - 1) > _LARGEST_OFFSET:
            raise UndulaError(
                f"{self.file} is {ratio[0]:.3g} times its reference at {k[0]:.2g} h/Mpc: take both "
                "at the same redshift and amplitude, or if that offset is real, give their ratio"
            )


def _column_of_k(table: NumberTable) -> int:
    names = map(plain_name, table.headings)
    return next((i for i, name in enumerate(names) if name in ("k", "kh", "khmpc", "kmpc")), 0)
