"""`undula mock`: what a forest survey would measure, if a model were true."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from undula.arrays import point_at
from undula.errors import UndulaError
from undula.files import atomic
from undula.files.configuration import Configuration, Overrides, assignments, to_yaml
from undula.files.output import output_folder
from undula.priors.parameters import complete
from undula.probes.forest.likelihood import ForestProbe
from undula.probes.forest.options import ForestOptions
from undula.probes.forest.own_data import as_tables
from undula.workflows.analysis import Analysis

TABLE, COVARIANCE, ANALYSIS = "flux_power.csv", "covariance.csv", "analysis.yaml"


def mock(
    config: Configuration,
    out: str | Path,
    at: Overrides = (),
    *,
    error_scale: float = 1.0,
    seed: int | None = None,
    set: Overrides = (),
) -> Path:
    """Write mock data, and return the path of a configuration that fits them.

    Parameters
    ----------
    config
        Its forest probe is the survey: its bins, and its errors as fractions of its power.
    at
        The truth. Any value but the feature's own that is left out takes its baseline.
    error_scale
        Multiplies the errors.
    seed
        Draws noise. Without it there is none, which gives the survey's expected result.
    """
    analysis = Analysis.read(config, set)
    model = analysis.model()
    probe, *others = model.probes
    if others or not isinstance(probe, ForestProbe):
        raise UndulaError("mock data need a configuration with one probe, of the forest")
    if not 0 < error_scale < np.inf or (seed or 0) < 0:
        raise UndulaError("error_scale must be positive, and seed must not be negative")
    if probe.data.p1d_kms.min() <= 0:
        raise UndulaError(
            "the survey's errors are taken as fractions, so its power must be positive"
        )
    truth = complete(model.parameters, assignments(at))
    model.check(truth)

    power = probe.flux_power(truth)[0][0]
    scale = error_scale * power / probe.data.p1d_kms
    covariance = probe.data.covariance * np.outer(scale, scale)
    if seed is not None:
        power = np.random.default_rng(seed).multivariate_normal(
            power, covariance, method="cholesky"
        )
    texts = as_tables(replace(probe.data, p1d_kms=power, covariance=covariance))

    job = {"at": point_at(truth, 0), "error_scale": error_scale, "noise_seed": seed}
    with output_folder(
        out,
        command="mock",
        configuration=analysis.resolved() | job,
        products=(TABLE, COVARIANCE, ANALYSIS),
        inputs=model.checksums(),
    ) as folder:
        for name, text in zip((TABLE, COVARIANCE), texts, strict=True):
            atomic.write_text(folder / name, text)
        # The user may have edited the configuration since.
        if not (folder / ANALYSIS).exists():
            note = _note(assignments(at), error_scale, seed)
            fitting = _fitting(analysis, probe, folder.resolve(), note)
            atomic.write_text(folder / ANALYSIS, to_yaml(fitting))
    return folder / ANALYSIS


def _note(at: dict[str, Any], error_scale: float, seed: int | None) -> str:
    truth = ", ".join(f"{name} = {value:g}" for name, value in at.items()) or "the baseline"
    scatter = "no scatter, so χ² is near zero" if seed is None else f"the scatter of seed {seed}"
    return (
        f"This is a forecast, from mock data at {truth}, with {error_scale:g} times the survey's "
        f"errors and {scatter}. They hold no left-over noise, and none is fitted."
    )


def _fitting(analysis: Analysis, probe: ForestProbe, folder: Path, note: str) -> dict[str, Any]:
    (survey,) = analysis.probes
    assert isinstance(survey, ForestOptions)
    kept = survey.model_dump(
        mode="json", include={"patchy", "emulator", "emulator_error"}, exclude_defaults=True
    )
    if probe.emulator.feature:
        kept.setdefault("emulator", "dao")
    files = {"file": str(folder / TABLE), "covariance": str(folder / COVARIANCE)}
    keys = analysis.resolved() | {"probes": {"forest-table": files | kept | {"note": note}}}
    # Mock data hold no left-over noise.
    keys["priors"] = {k: x for k, x in keys["priors"].items() if not k.startswith("a_n_z")}
    return keys
