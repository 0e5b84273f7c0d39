"""From raw simulations to a training set: corrections, and the error that they leave."""

from collections.abc import Callable
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.emulator.training_set import TrainingSet
from undula.simulation.settings import Settings
from undula.workflows.suite.plan import DESIGN_BOX, Pair, Plan

# From 10 to 20 Mpc/h: Yuan et al. 2026, Appendix D.
BOX_CORRECTION = {5.0: 0.979, 4.6: 0.959, 4.2: 0.940}
_LARGEST_K_SKM = 0.25

Results = Callable[[Settings], dict[str, Any]]


class Corrections:
    """Logarithms of flux power and of its ratios, of shape (redshifts, mean fluxes, k)."""

    def __init__(self, plan: Plan, results: Results) -> None:
        self._plan, self._results = plan, results
        snapshots = results(plan.main_runs[0])["snapshots"]
        modes = max(np.searchsorted(each["k_skm"], _LARGEST_K_SKM) for each in snapshots)
        self.k_skm = np.array([each["k_skm"][:modes] for each in snapshots])
        self.box = np.log([BOX_CORRECTION[each["z"]] for each in snapshots])[:, None, None]
        self._by_anchor = np.array(
            [
                np.mean([self.ratio(pair) for pair in plan.seed_pairs(anchor)], axis=0)
                for anchor in range(plan.anchors)
            ]
        )
        self.seed = self._by_anchor.mean(axis=0)

    def corrected(self, run: Settings) -> Array:
        resolution = self.ratio(self._plan.resolution_pair(run))
        return self._on_grid(run) + resolution + self.seed + self.box

    def ratio(self, pair: Pair) -> Array:
        """Below a small box's first mode, the ratio keeps its value there."""
        lowest = np.max(
            [[each["k_skm"][0] for each in self._snapshots(run)] for run in pair], axis=0
        )
        return self._on_grid(pair[0], lowest) - self._on_grid(pair[1], lowest)

    def residuals(self) -> dict[str, Array]:
        """Samples of each remaining error, of shape (samples, redshifts, k), at mid mean flux."""
        plan, ratio = self._plan, self.ratio
        samples = {
            "resolution transfer": [
                ratio(plan.resolution_pair(run, 2)) - ratio(plan.resolution_pair(run))
                for run in plan.anchor_runs
            ],
            "convergence": [ratio(plan.convergence_pair(run)) for run in plan.anchor_runs],
            "seed": self._by_anchor - self.seed,
            "box": [np.mean([ratio(pair) for pair in plan.box_pairs()], 0) - self.seed - self.box],
        }
        return {name: np.array(each)[:, :, 4:6].mean(axis=2) for name, each in samples.items()}

    def _snapshots(self, run: Settings) -> list[dict[str, Any]]:
        return self._results(run)["snapshots"]

    def _on_grid(self, run: Settings, lowest: Array | float = 0) -> Array:
        wanted = np.log(np.maximum(self.k_skm, np.reshape(lowest, (-1, 1))))
        return np.array(
            [
                [
                    np.interp(k, np.log(each["k_skm"]), row)
                    for row in np.log(each["rescalings"]["p1d_kms"])
                ]
                for k, each in zip(wanted, self._snapshots(run), strict=True)
            ]
        )


def training_set(plan: Plan, results: Results) -> TrainingSet:
    corrections = Corrections(plan, results)
    snapshots = [results(run)["snapshots"] for run in plan.main_runs]
    T0, gamma, u0 = (
        np.array([[each[name] for each in run] for run in snapshots])
        for name in ("T0", "gamma", "u0")
    )
    errors = corrections.residuals().values()
    return TrainingSet(
        design=plan.design,
        bounds=DESIGN_BOX,
        redshifts=np.array(plan.main_runs[0].redshifts),
        k_skm=corrections.k_skm,
        tau_eff=np.array([[each["rescalings"]["tau_eff"] for each in run] for run in snapshots]),
        p1d_kms=np.exp([corrections.corrected(run) for run in plan.main_runs]),
        T0=T0,
        gamma=gamma,
        u0=u0,
        residual_covariance=np.sum([np.tensordot(x, x, (0, 0)) / len(x) for x in errors], axis=0),
    )
