"""From a configuration to a posterior, its chains, its summary and its report."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from undula import progress
from undula.errors import UndulaError
from undula.files import atomic
from undula.files.checksum import sha256
from undula.files.configuration import Configuration, Overrides, with_seed
from undula.files.output import output_folder, read_json
from undula.inference.chains import write_chain
from undula.inference.target import Samples
from undula.kernels import own_threads_only
from undula.probes.model import Model
from undula.report import wording
from undula.report.analysis import analysis_page
from undula.report.sections import Findings, Section
from undula.workflows import summary as summaries
from undula.workflows.analysis import Analysis

SUMMARY, REPORT, CHAIN = "summary.json", "report.html", "chains/chain"
_CHECKED_DRAWS = 50
PRODUCTS = (SUMMARY, REPORT, *(CHAIN + suffix for suffix in (".txt", ".paramnames", ".ranges")))


def run(
    config: Configuration, out: str | Path, *, seed: int | None = None, set: Overrides = ()
) -> dict[str, Any]:
    """Sample a posterior, and write its chains, summary.json and report.html.

    Parameters
    ----------
    config
        A YAML file, the name of a packaged example, or a mapping.
    out
        A folder. If it holds this same analysis, finished, that result is returned.
    seed
        Takes the place of the configuration's.
    set
        Changes to the configuration, such as {"sampler.walkers": 256}.

    Returns
    -------
    dict
        The content of summary.json.
    """
    started = time.perf_counter()
    analysis = Analysis.read(config, with_seed(set, seed))
    model = analysis.model()
    with output_folder(
        out,
        command="run",
        configuration=analysis.resolved(),
        products=PRODUCTS,
        inputs=model.checksums(),
    ) as folder:
        if not all((folder / name).exists() for name in PRODUCTS):
            write(folder, analysis, analyse(analysis, model), started)
        return read_summary(folder)


def read_summary(folder: Path) -> dict[str, Any]:
    """It vouches for the chain, which would still load if it had lost rows."""
    summary, chain = read_json(folder / SUMMARY, summaries.FORMAT_VERSION), folder / f"{CHAIN}.txt"
    if summary.get("chain_sha256") not in (None, sha256(chain)):
        raise UndulaError(f"{chain} is damaged: move it away, and the same command makes it again")
    return summary


def analyse(analysis: Analysis, model: Model | None = None) -> Findings:
    """The posterior and its summary, with no file written."""
    model = model or analysis.model()
    rng = np.random.default_rng(analysis.seed)
    return conclude(analysis, model, sample(analysis, model, rng), rng)


def sample(analysis: Analysis, model: Model, rng: np.random.Generator) -> Samples:
    model.target().require_free()
    refuse_unpredictable(model, rng)
    with own_threads_only():
        return analysis.sampler.sample(model.target(), rng)


def refuse_unpredictable(model: Model, rng: np.random.Generator) -> None:
    """A prior that reaches past what a probe can predict is refused before any sampling."""
    model.check(model.prior().sample(rng, _CHECKED_DRAWS))


@own_threads_only()
def conclude(
    analysis: Analysis, model: Model, samples: Samples, rng: np.random.Generator
) -> Findings:
    with progress.task("Finding maxima"):
        fits = summaries.fits(model, analysis.sampler, samples, rng)
    evidence = summaries.evidence(model, analysis.sampler, samples, rng)
    derived = model.feature.derived(model.completed(samples.points))
    samples = replace(samples, points=samples.points | derived)
    free = sum(each.name not in model.fixed for each in model.feature.parameters)
    notable = wording.is_notable(fits | evidence, free)
    summary = summaries.posterior(model, analysis.sampler, samples, notable) | fits | evidence
    summary["conclusion"] = wording.conclusion(summary, free)
    return Findings(model, samples, summary)


def write(
    folder: Path,
    analysis: Analysis,
    findings: Findings,
    started: float,
    notes: Sequence[Section] = (),
) -> None:
    # The summary goes first and comes back last, so one that is there vouches for the rest.
    (folder / SUMMARY).unlink(missing_ok=True)
    write_chain(folder / CHAIN, findings.chain)
    for name, text in findings.samples.files.items():
        atomic.write_text((folder / CHAIN).with_name(name), text)
    with progress.task("Drawing the report"):
        atomic.write_text(folder / REPORT, analysis_page(findings, analysis.resolved(), notes))
    wall_seconds = round(time.perf_counter() - started, 2)
    own = {"chain_sha256": sha256(folder / f"{CHAIN}.txt"), "wall_seconds": wall_seconds}
    atomic.write_json(folder / SUMMARY, {**findings.summary, **own})
