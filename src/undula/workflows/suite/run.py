"""Run a suite, or finish one that was stopped."""

from functools import cache
from pathlib import Path

from undula.files import configuration
from undula.files.configuration import Configuration, Overrides
from undula.files.output import output_folder
from undula.workflows.records import Records
from undula.workflows.suite.corrections import training_set
from undula.workflows.suite.plan import Plan

TRAINING_SET = "training_set.h5"


def run_suite(config: Configuration, out: str | Path, *, set: Overrides = ()) -> Path:
    """Simulate what is missing from `out`, and return the path of the training set."""
    plan = Plan.parse(configuration.read(config, set))
    runs = plan.all_runs()
    with output_folder(
        out, command="suite", configuration=plan.model_dump(), products=["runs", TRAINING_SET]
    ) as folder:
        records, by_key = Records(folder / "runs"), {run.key: run for run in runs}
        records.complete(runs)
        stored = cache(lambda key: records.result(by_key[key]))
        suite = training_set(plan, lambda run: stored(run.key))
        suite.save(folder / TRAINING_SET, plan.model_dump_json())
    return folder / TRAINING_SET
