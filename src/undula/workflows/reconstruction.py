"""The sound-speed paper's analysis: models with 0 to 4 nodes, side by side."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from undula.arrays import batch_of_one, from_matrix
from undula.errors import UndulaError
from undula.features.sound_speed.shapes import classify
from undula.files import atomic
from undula.files.configuration import Configuration, Overrides, with_seed
from undula.files.output import output_folder, read_json
from undula.inference.target import Samples
from undula.report.reconstruction import reconstruction_page
from undula.report.sections import Findings
from undula.workflows.analysis import Analysis
from undula.workflows.run import CHAIN, run
from undula.workflows.significance import check_mocks, require_dips_in_the_cmb, significance

FORMAT_VERSION = 1
RESULT, REPORT = "reconstruction.json", "report.html"


def reconstruct(
    config: Configuration,
    out: str | Path,
    *,
    max_nodes: int = 4,
    mocks: int = 1000,
    seed: int | None = None,
    set: Overrides = (),
) -> dict[str, Any]:
    """Fit 0 to `max_nodes` nodes and compare them. Writes reconstruction.json and report.html.

    Parameters
    ----------
    config
        An analysis of `sound-speed` with CMB probes. Its own number of nodes is not used.
    out
        A folder, with each model's own results in `nodes-N`. The same job resumes from them.
    mocks
        How many featureless skies calibrate each model's best Δχ². With 0, none do.
    seed, set
        As for `run`.

    Returns
    -------
    dict
        `models`, each with its best Δχ², ΔAIC, Bayes factor, p-value and classified modes.
    """
    started = time.perf_counter()
    analysis = Analysis.read(config, with_seed(set, seed))
    if max_nodes < 1:
        raise UndulaError(f"a reconstruction needs at least one node, not {max_nodes}")
    if analysis.sampler.method == "emcee":
        raise UndulaError("sampler: a reconstruction compares evidences, so use smc or nested")
    check_mocks(mocks or 1)
    require_dips_in_the_cmb(analysis.model())
    base = analysis.resolved()
    del base["feature"]["nodes"]
    # Too many nodes are refused now, not after the smaller models have run.
    richest = Analysis.read(base, {"feature.nodes": max_nodes}).feature
    richest.prior().sample(np.random.default_rng(0), 1)
    job = base | {"max_nodes": max_nodes, "mocks": mocks}
    parts = [f"nodes-{nodes}" for nodes in range(max_nodes + 1)]
    with output_folder(
        out, command="reconstruct", configuration=job, products=[RESULT, REPORT, *parts]
    ) as folder:
        if not all((folder / name).exists() for name in (RESULT, REPORT)):
            fits = [_fit(base, nodes, folder / part) for nodes, part in enumerate(parts)]
            tests = [
                significance(
                    base, folder / part / "mocks", mocks=mocks, set={"feature.nodes": nodes}
                )
                for nodes, part in enumerate(parts)
                if nodes and mocks
            ]
            result = _compared(fits, {test["nodes"]: test for test in tests})
            atomic.write_text(folder / REPORT, reconstruction_page(result, fits, tests, job))
            result["wall_seconds"] = round(time.perf_counter() - started, 2)
            atomic.write_json(folder / RESULT, result)
        return read_json(folder / RESULT, FORMAT_VERSION)


def _fit(config: Mapping[str, Any], nodes: int, folder: Path) -> Findings:
    """From the stored chain, so that a resumed job gives the same result as an unbroken one."""
    summary = run(config, folder, set={"feature.nodes": nodes})
    model = Analysis.read(config, {"feature.nodes": nodes}).model()
    table = np.loadtxt(folder / f"{CHAIN}.txt")
    points = from_matrix(table[:, 2:], summary["parameters"])
    log_prior = model.prior().log_density(points)
    samples = Samples(
        points, table[:, 0], -table[:, 1] - log_prior, log_prior, summary["effective_samples"]
    )
    return Findings(model, samples, summary)


def _compared(fits: list[Findings], tests: Mapping[int, Mapping[str, Any]]) -> dict[str, Any]:
    models = [_model(fit, tests) for fit in fits]
    least = min(models, key=lambda model: model["delta_aic"])
    return {"format_version": FORMAT_VERSION, "least_aic_nodes": least["nodes"], "models": models}


def _model(fit: Findings, tests: Mapping[int, Mapping[str, Any]]) -> dict[str, Any]:
    """Against no nodes, whose own entries are zero by definition."""
    feature, _ = require_dips_in_the_cmb(fit.model)
    summary, nodes = fit.summary, feature.nodes
    modes = [
        mode | {"shape": classify(feature.profiles(batch_of_one(mode["parameters"])))[0]}
        for mode in (summary["modes"] if nodes else [])
    ]
    delta_chi2 = modes[0]["delta_chi2"] if nodes else 0.0
    added = 2 * nodes + 1 if nodes else 0
    return {
        "nodes": nodes,
        "chi2": summary["modes"][0]["chi2"],
        "delta_chi2": delta_chi2,
        "delta_aic": delta_chi2 + 2 * added,
        "log_bayes_factor": summary["log_bayes_factor"] if nodes else 0.0,
        "log_bayes_factor_error": summary["log_bayes_factor_error"] if nodes else 0.0,
        "p_value": tests[nodes]["p_value"] if nodes in tests else None,
        "effective_samples": summary["effective_samples"],
        "modes": modes,
    }
