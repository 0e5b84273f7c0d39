"""A user's table of flux power, and its covariance."""

import io
import re
from pathlib import Path

import numpy as np

from undula.arrays import Array
from undula.errors import UndulaError
from undula.files.tables import NumberTable, plain_name, read_table
from undula.probes.forest.measurement import Measurement

# Each column, and other headings for it, in lower case and without punctuation.
_HEADINGS = {
    "z": ("z", "redshift"),
    "k_skm": ("k", "kskm", "wavenumber"),
    "p1d_kms": ("p", "pk", "pf", "p1d", "p1dkms", "power", "fluxpower"),
    "error_kms": ("e", "err", "error", "errorkms", "sigma", "sigmap", "σ", "uncertainty"),
    "mean_z": ("meanz", "zmean"),
    "k_lower_skm": ("klower", "klowerskm", "kmin", "klo", "klow"),
    "k_upper_skm": ("kupper", "kupperskm", "kmax", "khi", "khigh"),
}
_OTHER_UNITS = re.compile(r"mpc|å|angstrom|%|π|pi\b|\brel|frac|dimensionless", re.IGNORECASE)


def read_measurement(file: Path, covariance: Path | None, names: list[str] | None) -> Measurement:
    """`names` gives the columns in order, in place of the table's headings."""
    columns = _columns(read_table(file), names)
    errors = columns.pop("error_kms", None)
    for name, values in (*columns.items(), ("error_kms", np.ones(1) if errors is None else errors)):
        if name != "p1d_kms" and values.min() <= 0:
            raise UndulaError(
                f"{file}: {name} must be positive, and is {values.min():g} in one row"
            )
    if len(np.unique(np.column_stack([*columns.values()]), axis=0)) < len(columns["z"]):
        raise UndulaError(f"{file} has the same row twice")
    for z in np.unique(columns["z"]) if "mean_z" in columns else ():
        if np.ptp(columns["mean_z"][columns["z"] == z]):
            raise UndulaError(f"{file}: the rows of z = {z:g} must have one mean_z")
    if covariance:
        matrix = _covariance(covariance, len(columns["z"]), errors)
    elif errors is not None:
        matrix = np.diag(errors**2)
    else:
        raise UndulaError(f"{file} needs a column error_kms, or the option `covariance`")
    if ends := [columns.pop(name) for name in ("k_lower_skm", "k_upper_skm") if name in columns]:
        if len(ends) < 2 or not np.all((ends[0] < columns["k_skm"]) & (columns["k_skm"] < ends[1])):
            raise UndulaError(f"{file}: each k must lie between its k_lower_skm and k_upper_skm")
        columns["k_edges_skm"] = np.column_stack(ends)
    return Measurement.of_rows(covariance=matrix, **columns)


def as_tables(data: Measurement) -> tuple[str, str]:
    """The texts of the two files that `read_measurement` takes."""
    columns = [data.z, data.k_skm, data.p1d_kms, data.error_kms, data.mean_z, *data.k_edges_skm.T]
    table, covariance = io.StringIO(), io.StringIO()
    np.savetxt(table, np.transpose(columns), "%.10g", ",", header=",".join(_HEADINGS), comments="")
    np.savetxt(covariance, data.covariance, "%.10g", ",")
    return table.getvalue(), covariance.getvalue()


def _columns(table: NumberTable, names: list[str] | None) -> dict[str, Array]:
    if names and len(names) != table.width:
        raise UndulaError(f"`columns` names {len(names)}, and {table.path} has {table.width}")
    own = {plain_name(word): name for name, words in _HEADINGS.items() for word in (name, *words)}
    found = [own.get(plain_name(word)) for word in names or table.headings]
    for word in names or ():
        if plain_name(word) not in own and word != "skip":
            raise UndulaError(f"`columns` has {word!r}: take {', '.join(_HEADINGS)}, or skip")
    for name in _HEADINGS:
        if found.count(name) > 1 or (name in ("z", "k_skm", "p1d_kms") and name not in found):
            raise UndulaError(
                f"{table.path} needs one column {name}, and has {', '.join(table.headings) or 'no'}"
                f"{'' if table.headings else ' headings'}: name them in order with `columns`, as "
                "in [z, k_skm, p1d_kms, error_kms]"
            )
    for wanted, heading in zip(found, table.headings, strict=False):
        if wanted and _OTHER_UNITS.search(heading):
            raise UndulaError(f"{table.path}: {heading!r} must be in s/km for k, km/s for power")
    return {name: table.column(i) for i, name in enumerate(found) if name}


def _covariance(path: Path, size: int, errors: Array | None) -> Array:
    matrix = read_table(path).rows
    if matrix.shape != (size, size):
        raise UndulaError(
            f"{path} must have a row and a column for each of the table's {size} rows, and is "
            f"{matrix.shape[0]} by {matrix.shape[1]}"
        )
    scale = np.sqrt(np.abs(np.outer(np.diag(matrix), np.diag(matrix))))
    if np.any(np.abs(matrix - matrix.T) > 1e-3 * scale) or np.linalg.eigvalsh(matrix)[0] <= 0:
        raise UndulaError(f"{path} is not a covariance: it must be symmetric and positive definite")
    if errors is not None and not np.allclose(np.sqrt(np.diag(matrix)), errors, rtol=0.05, atol=0):
        raise UndulaError(
            f"the diagonal of {path} is not the table's errors squared. If it is right all the "
            "same, name the errors `skip` in `columns`"
        )
    return (matrix + matrix.T) / 2
