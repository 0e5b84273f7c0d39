"""Is a dip real? The best Δχ² against what the same search finds on featureless mock skies."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from undula import progress
from undula.arrays import select
from undula.errors import UndulaError
from undula.features.sound_speed import SoundSpeed
from undula.files import atomic
from undula.files.configuration import Configuration, Overrides, with_seed
from undula.files.output import output_folder, read_json
from undula.inference.maxima import maximize
from undula.probes.cmb.dip_search import DipSearch
from undula.probes.cmb.probe import CmbProbe
from undula.probes.model import Model
from undula.report.page import render
from undula.report.significance import section
from undula.workflows.analysis import Analysis
from undula.workflows.run import refuse_unpredictable

FORMAT_VERSION = 1
RESULT, REPORT = "significance.json", "report.html"
MOST_MOCKS = 1_000_000
_SKIES_AT_ONCE = 500
_SEARCHES_OF_THE_SKY = 15


def significance(
    config: Configuration,
    out: str | Path,
    *,
    mocks: int = 1000,
    seed: int | None = None,
    set: Overrides = (),
) -> dict[str, Any]:
    """The global p-value of the best sound-speed fit. Writes significance.json and report.html.

    Parameters
    ----------
    config
        An analysis of `sound-speed` with CMB probes: a YAML file, an example's name, or a mapping.
    out
        A folder. If it holds this same job, finished, that result is returned.
    mocks
        How many featureless skies to search.
    seed, set
        As for `run`.

    Returns
    -------
    dict
        `delta_chi2` on the real sky, `p_value` with its error, and `mock_delta_chi2`.
    """
    started = time.perf_counter()
    analysis = Analysis.read(config, with_seed(set, seed))
    check_mocks(mocks)
    model = analysis.model()
    if not require_dips_in_the_cmb(model)[0].nodes:
        raise UndulaError("without nodes there is no dip to test: set feature.nodes to 1 or more")
    refuse_unpredictable(model, np.random.default_rng(0))
    job = analysis.resolved() | {"mocks": mocks}
    del job["sampler"]
    with output_folder(
        out, command="significance", configuration=job, products=[RESULT, REPORT]
    ) as folder:
        if not all((folder / name).exists() for name in (RESULT, REPORT)):
            result = calibrate(model, mocks, np.random.default_rng(analysis.seed))
            page = render("Is the dip real?", [section([result])], colophon=atomic.to_json(job))
            atomic.write_text(folder / REPORT, page)
            result["wall_seconds"] = round(time.perf_counter() - started, 2)
            atomic.write_json(folder / RESULT, result)
        return read_json(folder / RESULT, FORMAT_VERSION)


def check_mocks(mocks: int) -> None:
    if not 1 <= mocks <= MOST_MOCKS:
        raise UndulaError(f"the number of mocks must be from 1 to {MOST_MOCKS}, not {mocks}")


def require_dips_in_the_cmb(model: Model) -> tuple[SoundSpeed, CmbProbe]:
    probe, *others = model.probes
    if others or not isinstance(model.feature, SoundSpeed) or not isinstance(probe, CmbProbe):
        raise UndulaError("this command needs the feature sound-speed, with CMB probes only")
    if model.fixed:
        raise UndulaError(f"priors: this command cannot hold {', '.join(model.fixed)} fixed")
    return model.feature, probe


def calibrate(model: Model, mocks: int, rng: np.random.Generator) -> dict[str, Any]:
    """The content of significance.json. The mocks' truth is the best featureless fit."""
    (feature, probe), prior = require_dips_in_the_cmb(model), model.prior()
    plain = maximize(model.target(featureless=True), prior.sample(rng, 2000), rng)
    smooth = {name: x for name, x in plain.items() if name not in feature.node_layout.bounds}
    # The search is random, so the real sky's statistic is that of a typical search.
    searches = DipSearch(probe, prior, smooth, rng).delta_chi2(np.zeros(_SEARCHES_OF_THE_SKY, int))
    observed, found = float(np.median(searches)), []
    with progress.task(f"Searching {mocks} mock skies") as report:
        for done in range(0, mocks, _SKIES_AT_ONCE):
            count = min(_SKIES_AT_ONCE, mocks - done)
            skies = probe.mock(select(smooth, [0] * count), rng, featureless=True)
            found += list(DipSearch(skies, prior, smooth, rng).delta_chi2(np.arange(count)))
            report(len(found) / mocks)
    if not np.isfinite([observed, *found]).all():
        raise UndulaError(f"the search found no allowed fit with {feature.nodes} nodes on some sky")
    p_value = (1 + np.sum(np.array(found) <= observed)) / (1 + mocks)
    return {
        "format_version": FORMAT_VERSION,
        "nodes": feature.nodes,
        "delta_chi2": observed,
        "p_value": float(p_value),
        "p_value_error": float(np.sqrt(p_value * (1 - p_value) / mocks)),
        "mocks": mocks,
        "mock_delta_chi2": np.round(found, 3).tolist(),
    }
