import numpy as np
import pytest

from undula import UndulaError
from undula.cli import main
from undula.workflows.campaign.options import Campaign
from undula.workflows.campaign.plan import fidelities

PAPER = {"feature": "dao", "cells": 128}


def test_the_first_points_are_a_latin_hypercube():
    plan = Campaign.read(PAPER, {"seed": 5})
    points = plan.first_points()
    for name, (lower, upper) in plan.box.items():
        unit = (np.array([point[name] for point in points]) - lower) / (upper - lower)
        assert sorted((68 * unit[:68]).astype(int)) == list(range(68))
        assert 0 <= unit.min() <= unit.max() <= 1
    assert sum(point["f"] == 0 for point in points) == 12


def test_a_range_of_xi_is_its_prior():
    analysis = Campaign.read(PAPER, {"ranges.xi": [0.55, 0.7]}).analysis()
    assert list(analysis.priors["xi"].uniform) == [0.55, 0.7]


def test_fidelities_keep_their_shares_over_the_rounds():
    cheaper = [{"cells": 64, "share": 0.3}, {"cells": 32, "share": 0.5}]
    plan = Campaign.read(PAPER, {"cheaper": cheaper})
    points = plan.first_points()
    for _ in range(6):
        points += plan.with_fidelities({"f": np.zeros(1)}, points)
    assert np.bincount(fidelities(points)).tolist() == [22, 33, 55]
    cells = {tuple(run.cells for run in plan.runs(point)) for point in points[:10]}
    assert cells == {(128, 128, 32), (64,), (32,)}


def test_a_run_at_the_fine_resolution_needs_no_correction():
    plan = Campaign.read(PAPER, {"cells": 512})
    assert len(plan.runs(plan.first_points()[0])) == 1


def test_an_external_code_can_be_the_best_fidelity():
    gizmo = {"code": {"name": "gizmo", "executable": "GIZMO"}, "cells": 512}
    with pytest.raises(UndulaError, match="H_S"):
        Campaign.read(PAPER, gizmo)
    keys = gizmo | {"ranges.H_S": [0, 0], "cheaper": [{"cells": 128, "share": 0.5}]}
    plan = Campaign.read(PAPER, keys)
    runs = [run for point in plan.first_points() for run in plan.runs(point)]
    assert [(run.cells, bool(run.code)) for run in runs] == [(512, True), (128, False)] * 52
    moved = Campaign.read(PAPER, keys | {"code.executable": "elsewhere/GIZMO"})
    assert moved.identity() == plan.identity()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("bugdet=40", "did you mean 'budget'"),
        ("budget=10", "first round alone has 27"),
        ("points=8", "fewer than 20"),
        ("feature=sound-speed", "tau_1 needs one of its own"),
        ("doubled_every=9", "4 such first points"),
        (
            "shapes=[{family: a, feature: {model: wdm}, points: 2, priors: {f: {fixed: 2}}}]",
            "f = 2",
        ),
        ("ranges.k_pek=[1, 2]", "did you mean 'k_peak'"),
        ("ranges.f=[0, 2]", "f = 2 is outside"),
        ("ranges.f=[0.1, 1]", "must start at 0"),
        ("ranges.A=[1, 1]", "must be below"),
        ("priors.k_peak={uniform: [1, 80]}", "reaches outside"),
        ("priors.T0_z4.3={normal: [9000, 100]}", "unknown parameter under priors"),
        ("probes=[planck]", "boera2019 alone"),
        ("sampler.walker=50", "did you mean 'walkers'"),
        ("fine_cells=512", "GB of memory"),
        ("cheaper=[{cells: 32, share: 0.9}]", "fidelity 0 has 3 simulations"),
        ("cluster={kind: dask}", "address"),
        ("cluster={queue: short}", "no meaning for kind: local"),
        ('cluster={kind: slurm, queue: "a\\nrm x"}', "cluster.queue"),
        ("cluster={kind: pbs, memory_gb: 0.1}", "largest simulation needs"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(simulator, tmp_path, capsys, change, cause):
    out = tmp_path / "out"
    assert main(["campaign", "run", "tiny-campaign", "--out", str(out), "--set", change]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not out.exists()
