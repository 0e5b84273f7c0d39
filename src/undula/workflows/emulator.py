"""Training an emulator, and measuring how far it can be trusted."""

from pathlib import Path
from typing import Any

from undula.emulator import training
from undula.emulator.baselines import plain_network, plain_process
from undula.emulator.fitting import Recipe
from undula.emulator.flux_emulator import FluxEmulator
from undula.emulator.training_set import MAIN_REDSHIFTS, PACKAGED_SUITE, TrainingSet
from undula.files import atomic, configuration
from undula.files.configuration import Overrides
from undula.files.output import output_folder, read_json
from undula.probes.forest.accuracy import measure_accuracy
from undula.probes.forest.surveys import boera2019
from undula.report.validation import validation_page

EMULATOR, VALIDATION, REPORT = "emulator.h5", "validation.json", "report.html"
VALIDATION_FORMAT = 1


def train_emulator(
    out: str | Path, *, suite: str | Path | None = None, set: Overrides = ()
) -> Path:
    """Train on a suite, by default the packaged one, and return the path of `out`/emulator.h5.

    `set` changes the recipe, as in {"folds": 5}.
    """
    training_set, recipe, job = _prepare(suite, set)
    with output_folder(out, command="emulator train", products=[EMULATOR], **job) as folder:
        if (folder / EMULATOR).exists():
            FluxEmulator.load(folder / EMULATOR)
        else:
            training.train(training_set, recipe).save(folder / EMULATOR)
    return folder / EMULATOR


def validate_emulator(
    out: str | Path | None = None, *, suite: str | Path | None = None, set: Overrides = ()
) -> dict[str, Any]:
    """Cross-validate a recipe on a suite, over whole simulations. The defaults are the packaged.

    With `out`, the returned figures are also written there, as validation.json and report.html.
    """
    training_set, recipe, job = _prepare(suite, set)
    if out is None:
        return _validate(training_set, recipe)[0]
    products = [VALIDATION, REPORT]
    with output_folder(out, command="emulator validate", products=products, **job) as folder:
        if not all((folder / name).exists() for name in products):
            summary, page = _validate(training_set, recipe)
            atomic.write_text(folder / REPORT, page)
            atomic.write_json(folder / VALIDATION, summary)
        return read_json(folder / VALIDATION, VALIDATION_FORMAT)


def _prepare(
    suite: str | Path | None, overrides: Overrides
) -> tuple[TrainingSet, Recipe, dict[str, Any]]:
    recipe = Recipe.parse(configuration.read({}, overrides))
    training_set = TrainingSet.load(Path(suite or PACKAGED_SUITE))
    job = {"configuration": recipe.model_dump(), "inputs": {"suite": training_set.checksum}}
    return training_set, recipe, job


def _validate(suite: TrainingSet, recipe: Recipe) -> tuple[dict[str, Any], str]:
    data = boera2019()
    suite = training.trained_on(suite, recipe).at(MAIN_REDSHIFTS)
    accuracy = measure_accuracy(suite, training.cross_validate(suite, recipe), data)
    others = {
        name: measure_accuracy(suite, training.cross_validate(suite, recipe, fit), data)
        for name, fit in (("plain GP", plain_process), ("plain network", plain_network))
    }
    summary = {
        "format_version": VALIDATION_FORMAT,
        "training_set": suite.checksum,
        "simulations": len(suite.p1d_kms),
        "recipe": recipe.model_dump(),
        "by_family": training.by_family(suite),
        **accuracy.summary(),
        "baselines": {name: each.summary()["groups"] for name, each in others.items()},
    }
    return summary, validation_page({"deep kernel": accuracy, **others}, summary)
