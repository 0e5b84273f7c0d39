"""From raw simulations to a training set: corrections, and the error that they leave."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.emulator.training_set import TrainingSet
from undula.simulation.settings import Settings
from undula.workflows.campaign.plan import Pair, Plan, Point, fidelities

# From 10 to 20 Mpc/h: Yuan et al. 2026, Appendix D.
BOX_CORRECTION = {5.0: 0.979, 4.6: 0.959, 4.2: 0.940}
_LARGEST_K_SKM = 0.25

Snapshots = Callable[[Settings], list[dict[str, Any]]]


class Corrections:
    """Logarithms of flux power and of its ratios, of shape (redshifts, mean fluxes, k)."""

    def __init__(self, plan: Plan, anchors: Sequence[Settings], snapshots: Snapshots) -> None:
        self._plan, self._anchors, self._snapshots = plan, anchors, snapshots
        typical = snapshots(plan.seed_pairs(anchors[0], 0)[0][1])
        modes = max(np.searchsorted(each["k_skm"], _LARGEST_K_SKM) for each in typical)
        self.k_skm = np.array([each["k_skm"][:modes] for each in typical])
        self.redshifts = np.array([each["z"] for each in typical])
        self.box = np.log([BOX_CORRECTION[z] for z in self.redshifts])[:, None, None]
        self._seeds = np.array(
            [
                np.mean([self._ratio(pair) for pair in plan.seed_pairs(run, number)], axis=0)
                for number, run in enumerate(anchors)
            ]
        )
        self.seed = self._seeds.mean(axis=0)
        self._doublings = np.array([self._doubling(run, 2) for run in anchors])
        self.small_box = self._doublings.mean(axis=0) + self._doubling(anchors[0], 1)

    def corrected(self, run: Settings, *, resolution: bool) -> Array:
        power = self._on_grid(run) + self.seed + self.box
        if not resolution:
            return power
        return power + self._ratio(self._plan.resolution_pair(run)) + self.small_box

    def training_set(self, points: Sequence[Point]) -> TrainingSet:
        plan = self._plan
        runs, fidelity = [plan.main_run(point) for point in points], fidelities(points)
        results = [self._snapshots(run) for run in runs]
        T0, gamma, u0 = (
            np.array([[each[name] for each in run] for run in results])
            for name in ("T0", "gamma", "u0")
        )
        errors = self.residuals().values()
        return TrainingSet(
            feature=plan.family,
            fidelity=fidelity,
            design={name: np.array([point[name] for point in points]) for name in plan.box},
            bounds=plan.box,
            redshifts=self.redshifts,
            k_skm=self.k_skm,
            tau_eff=np.array([[each["rescalings"]["tau_eff"] for each in run] for run in results]),
            p1d_kms=np.exp(
                [
                    self.corrected(run, resolution=not level)
                    for run, level in zip(runs, fidelity, strict=True)
                ]
            ),
            T0=T0,
            gamma=gamma,
            u0=u0,
            residual_covariance=np.sum(
                [np.tensordot(x, x, (0, 0)) / len(x) for x in errors], axis=0
            ),
        )

    def residuals(self) -> dict[str, Array]:
        """Samples of each remaining error, of shape (samples, redshifts, k), at mid mean flux."""
        plan, ratio = self._plan, self._ratio
        larger_box = np.mean([ratio(pair) for pair in plan.box_pairs(self._anchors[0])], axis=0)
        samples = {
            # The box is doubled twice, and the anchors' scatter is seen in one doubling.
            "small box": np.sqrt(2) * _scatter(self._doublings),
            "convergence": [ratio(plan.convergence_pair(run)) for run in self._anchors],
            "seed": self._seeds - self.seed,
            "box": [larger_box - self.seed - self.box],
        }
        return {name: np.array(each)[:, :, 4:6].mean(axis=2) for name, each in samples.items()}

    def _doubling(self, run: Settings, part: int) -> Array:
        """How the resolution correction in `1/part` of the box differs from that in half of it."""
        larger, smaller = (self._plan.resolution_pair(run, each) for each in (part, 2 * part))
        return self._ratio(larger) - self._ratio(smaller)

    def _ratio(self, pair: Pair) -> Array:
        """Below a small box's first mode, the ratio keeps its value there."""
        if pair[0] == pair[1]:
            return np.zeros_like(self.seed)
        lowest = np.max(
            [[each["k_skm"][0] for each in self._snapshots(run)] for run in pair], axis=0
        )
        return self._on_grid(pair[0], lowest) - self._on_grid(pair[1], lowest)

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


def _scatter(samples: Array) -> Array:
    return (samples - samples.mean(axis=0)) * np.sqrt(len(samples) / (len(samples) - 1))
