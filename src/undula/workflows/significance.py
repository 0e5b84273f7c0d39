"""Is a feature real? Its best Δχ² against what the same search finds on featureless mock skies."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from undula import progress
from undula.arrays import Array, Points, count, point_at, select
from undula.errors import UndulaError
from undula.features.sound_speed import SoundSpeed
from undula.files import atomic
from undula.files.configuration import Configuration, Overrides, with_seed
from undula.files.output import output_folder, read_json
from undula.inference.maxima import maximize
from undula.probes.cmb.dip_search import DipSearch
from undula.probes.cmb.probe import CmbProbe
from undula.probes.cmb.template_search import TemplateSearch
from undula.probes.model import Model
from undula.report.credits import credits_section
from undula.report.page import render
from undula.report.significance import section
from undula.workflows.analysis import Analysis
from undula.workflows.run import refuse_unpredictable

FORMAT_VERSION = 1
RESULT, REPORT = "significance.json", "report.html"
MOST_MOCKS = 1_000_000
_SKIES_AT_ONCE = 500
_SEARCHES_OF_THE_SKY = 15
_TEMPLATES = 20_000

_Search = Callable[[CmbProbe], Array]


def significance(
    config: Configuration,
    out: str | Path,
    *,
    mocks: int = 1000,
    seed: int | None = None,
    set: Overrides = (),
) -> dict[str, Any]:
    """The global p-value of the best fit to the CMB. Writes significance.json and report.html.

    Parameters
    ----------
    config
        An analysis with CMB probes only: a YAML file, an example's name, or a mapping.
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
    _cmb_probe(model)
    if isinstance(model.feature, SoundSpeed) and not require_dips_in_the_cmb(model)[0].nodes:
        raise UndulaError("without nodes there is no dip to test: set feature.nodes to 1 or more")
    refuse_unpredictable(model, np.random.default_rng(0))
    job: dict[str, Any] = analysis.resolved() | {"mocks": mocks}
    del job["sampler"]
    with output_folder(
        out,
        command="significance",
        configuration=job,
        products=[RESULT, REPORT],
        inputs=model.checksums(),
    ) as folder:
        if not all((folder / name).exists() for name in (RESULT, REPORT)):
            result = calibrate(model, mocks, np.random.default_rng(analysis.seed))
            title = f"Is {model.feature.name} real in {', '.join(job['probes'])}?"
            page = render(
                title,
                [section([result]), credits_section(job)],
                colophon=atomic.to_json(job),
            )
            atomic.write_text(folder / REPORT, page)
            result["wall_seconds"] = round(time.perf_counter() - started, 2)
            atomic.write_json(folder / RESULT, result)
        return read_json(folder / RESULT, FORMAT_VERSION)


def check_mocks(mocks: int) -> None:
    if not 1 <= mocks <= MOST_MOCKS:
        raise UndulaError(f"the number of mocks must be from 1 to {MOST_MOCKS}, not {mocks}")


def require_dips_in_the_cmb(model: Model) -> tuple[SoundSpeed, CmbProbe]:
    if not isinstance(model.feature, SoundSpeed):
        raise UndulaError("this command needs the feature sound-speed")
    if model.fixed:
        raise UndulaError(f"priors: this command cannot hold {', '.join(model.fixed)} fixed")
    return model.feature, _cmb_probe(model)


def calibrate(model: Model, mocks: int, rng: np.random.Generator) -> dict[str, Any]:
    """The content of significance.json. The mocks' truth is the best featureless fit."""
    probe, draws = _cmb_probe(model), model.prior().sample(rng, 2000)
    plain = model.completed(maximize(model.target(featureless=True), draws, rng))
    prepare = _dip_search if isinstance(model.feature, SoundSpeed) else _template_search
    (search, observed), found = prepare(model, plain, rng), list[float]()
    with progress.task(f"Searching {mocks} mock skies") as report:
        for done in range(0, mocks, _SKIES_AT_ONCE):
            truths = select(plain, [0] * min(_SKIES_AT_ONCE, mocks - done))
            found += list(search(probe.mock(truths, rng, featureless=True)))
            report(len(found) / mocks)
    if not np.isfinite([observed["delta_chi2"], *found]).all():
        raise UndulaError("the search found no allowed fit on some sky")
    p_value = (1 + np.sum(np.array(found) <= observed["delta_chi2"])) / (1 + mocks)
    return {
        "format_version": FORMAT_VERSION,
        **observed,
        "p_value": float(p_value),
        "p_value_error": float(np.sqrt(p_value * (1 - p_value) / mocks)),
        "mocks": mocks,
        "mock_delta_chi2": np.round(found, 3).tolist(),
    }


def _cmb_probe(model: Model) -> CmbProbe:
    probe, *others = model.probes
    if others or not isinstance(probe, CmbProbe):
        raise UndulaError("this command works with CMB probes only")
    return probe


def _dip_search(
    model: Model, plain: Points, rng: np.random.Generator
) -> tuple[_Search, dict[str, Any]]:
    (feature, probe), prior = require_dips_in_the_cmb(model), model.prior()
    smooth = {name: x for name, x in plain.items() if name not in feature.node_layout.bounds}

    def search(skies: CmbProbe) -> Array:
        return DipSearch(skies, prior, smooth, rng).delta_chi2(np.arange(len(skies.skies.data)))

    # The search is random, so the real sky's statistic is that of a typical search.
    searches = DipSearch(probe, prior, smooth, rng).delta_chi2(np.zeros(_SEARCHES_OF_THE_SKY, int))
    return search, {"nodes": feature.nodes, "delta_chi2": float(np.median(searches))}


def _template_search(
    model: Model, plain: Points, rng: np.random.Generator
) -> tuple[_Search, dict[str, Any]]:
    probe, prior = _cmb_probe(model), model.prior()
    smooth = {each.name for each in probe.parameters}
    size = _TEMPLATES if prior.bounds.keys() - smooth else 1
    draws = model.completed(prior.sample(rng, size))
    bank = {name: x for name, x in draws.items() if name not in smooth}
    with progress.task(f"Making {count(bank)} templates"):
        ranges = {name: ends for name, ends in prior.bounds.items() if name in smooth}
        search = TemplateSearch(probe, bank, plain, ranges)
    delta_chi2, row, scale = (each.item() for each in search.best(probe))
    observed = {"feature": model.feature.name, "parameters": point_at(bank, row), "scale": scale}
    return lambda skies: search.best(skies)[0], observed | {"delta_chi2": delta_chi2}
