"""The loop of a campaign."""

import json
import time
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from undula.emulator import training
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.training_set import TrainingSet
from undula.errors import UndulaError
from undula.files import atomic, public_data
from undula.files.configuration import Configuration, Overrides, with_seed
from undula.files.output import differences
from undula.inference.acquisition import has_settled, landmarks, shifts
from undula.report.campaign import campaign_section
from undula.workflows import run as analyses
from undula.workflows.campaign import simulate, workers
from undula.workflows.campaign.choice import next_points
from undula.workflows.campaign.ledger import ROUNDS, RUNS, STATE, Ledger
from undula.workflows.campaign.options import Campaign
from undula.workflows.campaign.plan import FEWEST_DOUBLED, own
from undula.workflows.emulator import EMULATOR

TRAINING_SET = "training_set.h5"
_RESULTS = (*analyses.PRODUCTS, EMULATOR, TRAINING_SET)
PRODUCTS = (ROUNDS, RUNS, STATE, *_RESULTS)


def run_campaign(
    config: Configuration,
    out: str | Path,
    *,
    seed: int | None = None,
    set: Overrides = (),
    retry: bool = False,
    executor: Executor | None = None,
) -> dict[str, Any]:
    """Run a campaign, or go on with the one in `out`, and return the content of summary.json.

    Parameters
    ----------
    retry
        Try the simulations that have failed once more.
    executor
        Takes the place of the configuration's `cluster`. Its workers must see `out`.
    """
    started = time.perf_counter()
    campaign = Campaign.read(config, with_seed(set, seed))
    campaign.check()
    public_data.download("uvb")
    ledger = Ledger(Path(out))
    points = ledger.points() or campaign.first_points()
    shapes = campaign.shape_points() if points == own(points) else []
    if executor is None and (tasks := simulate.missing(ledger.records, campaign.tasks(points))):
        workers.refuse_too_large(campaign.cluster, [run for task in tasks for run in task])
    with ledger.claimed(campaign, PRODUCTS):
        ledger.save_state(campaign, campaign.cluster.workers or 1)
        if retry:
            ledger.records.forget_failures()
        if not ledger.rounds():
            ledger.add_round(points)
        if shapes:
            ledger.add_round(shapes)
        finished = False
        while not finished:
            _simulate(campaign, ledger, executor)
            finished = _learn(campaign, ledger, started)
        return analyses.read_summary(ledger.folder)


def _simulate(campaign: Campaign, ledger: Ledger, executor: Executor | None) -> None:
    """Workers are held for one round, so none sits in a queue's allocation during training."""
    cluster, records, points = campaign.cluster, ledger.records, ledger.points()
    if tasks := simulate.missing(records, campaign.tasks(points)):
        pool: AbstractContextManager[workers.Workers]
        if executor is None:
            pool = workers.started(cluster, [run for task in tasks for run in task])
        else:
            pool = nullcontext(workers.Workers(executor, cluster.workers or 1, cluster.cores or 1))
        with pool as hired:
            ledger.save_state(campaign, hired.count)
            simulate.complete(records, tasks, hired)
    needed = campaign.calibration_runs(points)
    if len(ledger.finished_doubled(campaign)) < FEWEST_DOUBLED:
        for run in campaign.doubled_runs(points):
            needed += campaign.doubled_task(run)
    if not ledger.finished_points(campaign, slice(-1, None)):
        needed += campaign.runs(points[-1])
    for run in needed:
        if cause := records.failure(run):
            raise UndulaError(
                f"the campaign cannot go on without simulation {run.key}, which failed: {cause}. "
                "Mend the cause, and add --retry"
            )


def _learn(campaign: Campaign, ledger: Ledger, started: float) -> bool:
    """Train and sample, then add a round or write the results. Returns whether it has ended."""
    latest = ledger.rounds()[-1]
    if _is_written(campaign, ledger):
        return True
    ledger.training_set(campaign).save(latest / TRAINING_SET, json.dumps(campaign.identity()))
    suite = TrainingSet.load(latest / TRAINING_SET)
    inputs = {"training_set": suite.checksum, "recipe": campaign.emulator.model_dump()}
    _train(suite, campaign, latest / EMULATOR, inputs)
    analysis = campaign.analysis(latest / EMULATOR)
    model, rng = analysis.model(), np.random.default_rng([campaign.seed, len(ledger.rounds())])
    samples = analyses.sample(analysis, model, rng)
    marks = landmarks(samples.points, samples.weights)
    ledger.add_posterior({"points": len(own(ledger.finished_points(campaign))), "landmarks": marks})
    if not (outcome := _outcome(campaign, ledger))["stopped"]:
        points = ledger.points()
        size = min(campaign.batch, campaign.budget - len(own(points)))
        batch = next_points(suite, model, samples, size, rng)
        ledger.add_round(campaign.with_fidelities(batch, points))
        return False
    findings = analyses.conclude(analysis, model, samples, rng)
    findings = replace(findings, summary={**findings.summary, "campaign": outcome | inputs})
    # An earlier summary must not vouch for these files.
    (ledger.folder / analyses.SUMMARY).unlink(missing_ok=True)
    for name in (TRAINING_SET, EMULATOR):
        atomic.copy(latest / name, ledger.folder / name)
    section = campaign_section(
        outcome, ledger.posteriors(), campaign.tolerance, findings.free_names
    )
    analyses.write(ledger.folder, analysis, findings, started, [section])
    return True


def _train(suite: TrainingSet, campaign: Campaign, path: Path, inputs: dict[str, Any]) -> None:
    if not (path.exists() and inputs.items() <= FluxEmulator.load(path).provenance.items()):
        training.train(suite, campaign.emulator).save(path)


def _outcome(campaign: Campaign, ledger: Ledger) -> dict[str, Any]:
    posteriors, points = ledger.posteriors(), len(own(ledger.points()))
    history, sizes = ([each[key] for each in posteriors] for key in ("landmarks", "points"))
    settled = has_settled(history, sizes, campaign.tolerance)
    return {
        "stopped": "settled" if settled else "budget" if points >= campaign.budget else None,
        "rounds": len(ledger.rounds()),
        "points": points,
        "failed_points": len(ledger.points()) - len(ledger.finished_points(campaign)),
        "largest_shifts": shifts(history).max(axis=(1, 2)).tolist(),
        "sampler": campaign.sampler,
    }


def _is_written(campaign: Campaign, ledger: Ledger) -> bool:
    if not all((ledger.folder / name).exists() for name in _RESULTS):
        return False
    summary = analyses.read_summary(ledger.folder)
    now = _outcome(campaign, ledger) | {"recipe": campaign.emulator.model_dump()}
    return not any(differences({name: summary["campaign"][name] for name in now}, now))
