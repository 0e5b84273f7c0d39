"""`undula compare`: two simulations' flux power, against the errors of the data."""

from pathlib import Path
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.errors import UndulaError
from undula.files import atomic
from undula.files.output import read_json
from undula.probes.forest.binning import averaging_matrix
from undula.probes.forest.measurement import RedshiftBin
from undula.probes.forest.surveys import boera2019
from undula.report.comparison import ratio_figure
from undula.workflows.box import RESULT, RESULT_FORMAT


def compare(a: str | Path, b: str | Path, *, figure: str | Path | None = None) -> dict[str, Any]:
    """A over B, in those bins of Boera et al. 2019 that both cover.

    Each is a result.json or its folder. `chi2` is that of the data times the ratio, against the
    data: above one or so, they could tell the two apart if nothing else were free.
    """
    if figure is not None and Path(figure).suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UndulaError(f"the figure {figure} must end in .png, .pdf or .svg")
    first, second = _snapshots(Path(a)), _snapshots(Path(b))
    shared = [data for data in boera2019() if data.z in first and data.z in second]
    if not shared:
        raise UndulaError(f"{a} and {b} share none of the data's redshifts, 5.0, 4.6 and 4.2")
    redshifts = [_compare(first[data.z], second[data.z], data) for data in shared]
    if figure is not None:
        with atomic.replacing(Path(figure)) as path:
            ratio_figure(redshifts, f"{Path(a).name} over {Path(b).name}").savefig(path, dpi=130)
    return {"a": str(a), "b": str(b), "redshifts": redshifts}


def in_bins(snapshot: dict[str, Any], edges_skm: Array) -> Array:
    """A snapshot's flux power, averaged between each pair of edges."""
    return averaging_matrix(np.array(snapshot["k_skm"]), edges_skm) @ snapshot["p1d_kms"]


def _snapshots(path: Path) -> dict[float, dict[str, Any]]:
    path = path / RESULT if path.is_dir() else path
    result = read_json(path, RESULT_FORMAT)
    if "snapshots" not in result:
        raise UndulaError(f"{path} is not the result of a simulation")
    # Other codes' outputs are often at a rounded scale factor, such as 0.192 for z = 4.2.
    near = (each for each in result["snapshots"] if abs(each["z"] - round(each["z"], 1)) < 0.01)
    return {round(each["z"], 1): each for each in near}


def _compare(a: dict[str, Any], b: dict[str, Any], data: RedshiftBin) -> dict[str, Any]:
    lowest, highest = max(a["k_skm"][0], b["k_skm"][0]), min(a["k_skm"][-1], b["k_skm"][-1])
    kept = (data.k_edges_skm[:, 0] >= lowest) & (data.k_edges_skm[:, 1] <= highest)
    if not kept.any():
        raise UndulaError(f"at z = {data.z} the two results share no bin of the data")
    ratio = in_bins(a, data.k_edges_skm[kept]) / in_bins(b, data.k_edges_skm[kept])
    shift = (ratio - 1) * data.p1d_kms[kept]
    return {
        "z": data.z,
        "k_skm": data.k_skm[kept].tolist(),
        "ratio": ratio.tolist(),
        "relative_data_error": (data.error_kms / data.p1d_kms)[kept].tolist(),
        "chi2": float(shift @ np.linalg.solve(data.covariance[np.ix_(kept, kept)], shift)),
    }
