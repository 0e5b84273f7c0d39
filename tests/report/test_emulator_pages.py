import numpy as np
import pytest

from undula.probes.forest.accuracy import Accuracy
from undula.report.campaign import campaign_section
from undula.report.validation import validation_page


def test_figure_9_draws_each_parameters_shift():
    posteriors = [
        {"points": size, "landmarks": {"f": [2, *[f] * 5], "n_s": [1] * 6}}
        for size, f in ((20, 0), (30, 1), (40, 1.2))
    ]
    outcome = {"stopped": "budget", "points": 40, "rounds": 3, "failed_points": 2}
    text, plot = campaign_section(
        outcome | {"largest_shifts": [0.5, 0.1]}, posteriors, 0.2, ["f"]
    ).blocks
    assert "budget ran out" in text and "0.10 σ" in text and "failed: 2" in text
    (line,) = (each for each in plot.figure.axes[0].lines if each.get_label() == "f")
    assert line.get_xydata() == pytest.approx(np.array([[30, 0.5], [40, 0.1]]))


def test_the_validation_page_sets_the_baselines_beside_the_emulator(rng):
    z, k_skm = np.repeat([5.0, 4.6, 4.2], 3), np.tile([0.01, 0.05, 0.2], 3)
    emulators = {
        name: Accuracy(
            rng.choice([-size, size], (30, 10, 9)),
            np.full((30, 10, 9), size),
            np.full(9, 0.1),
            z,
            k_skm,
            {"all": np.ones((30, 1, 1), bool), "weak": np.arange(30)[:, None, None] < 9},
        )
        for name, size in (("deep kernel", 0.02), ("plain GP", 0.07))
    }
    summary = emulators["deep kernel"].summary() | {"simulations": 30, "recipe": {"folds": 5}}
    summary["by_family"] = False
    summary["baselines"] = {"plain GP": emulators["plain GP"].summary()["groups"]}
    page = validation_page(emulators, summary)
    assert page.count(">2.0%<") == 12 and page.count(">7.0%<") == 4
    assert "As Figure 10" in page and "As Figure 11" in page
