"""From raw simulations to a training set: corrections, and the error that they leave."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from undula.arrays import Array
from undula.emulator.inputs import has_own_emulator
from undula.emulator.shapes import K_IN_BOX_HMPC, to_bands
from undula.emulator.training_set import TrainingSet
from undula.simulation.settings import Settings
from undula.workflows.campaign.plan import Pair, Plan, Point, fidelities
from undula.workflows.campaign.regression import Regression

# From 10 to 20 Mpc/h: Yuan et al. 2026, Appendix D.
BOX_CORRECTION = {4.2: 0.940, 4.6: 0.959, 5.0: 0.979}
_LARGEST_K_SKM = 0.25
# Each halving of the cells leaves a quarter of the error, so one halving sees three quarters.
_TO_CONVERGED = 4 / 3
_STRONG = 0.6

Snapshots = Callable[[Settings], list[dict[str, Any]]]


class Corrections:
    """Logarithms of flux power and of its ratios, of shape (redshifts, mean fluxes, k).

    `doubled` are the points that also ran with twice the cells.
    """

    def __init__(
        self,
        plan: Plan,
        anchors: Sequence[Settings],
        doubled: Sequence[Settings],
        snapshots: Snapshots,
    ) -> None:
        self._plan, self._anchors, self._snapshots = plan, anchors, snapshots
        typical = snapshots(plan.seed_pairs(anchors[0], 0)[0][1])
        modes = max(np.searchsorted(each["k_skm"], _LARGEST_K_SKM) for each in typical)
        self.k_skm = np.array([each["k_skm"][:modes] for each in typical])
        self.redshifts = np.array([each["z"] for each in typical])
        known = np.interp(self.redshifts, list(BOX_CORRECTION), list(BOX_CORRECTION.values()))
        self.box = np.log(known)[:, None, None]
        self._seeds = np.array(
            [
                np.mean([self._ratio(pair) for pair in plan.seed_pairs(run, number)], axis=0)
                for number, run in enumerate(anchors)
            ]
        )
        self.seed = self._seeds.mean(axis=0)
        self._doublings = np.array([self._doubling(run, 2) for run in anchors])
        self.small_box = self._doublings.mean(axis=0) + self._doubling(anchors[0], 1)
        self._coarse_flow: Regression | None = None
        self._convergence: Regression | None = None
        if doubled:
            self._coarse_flow, self._convergence = self._regressions(doubled)

    def at_fine_resolution(self, run: Settings) -> Array:
        """What the whole box would give at the fine resolution, with the campaign's phases."""
        power = self.on_grid(run) + self._ratio(self._plan.resolution_pair(run)) + self.small_box
        return power + (self._coarse_flow(self._traits(run)) if self._coarse_flow else 0)

    def beyond_one_box(self, run: Settings) -> Array:
        """From there to converged resolution, the mean over phases, and a larger box."""
        converged = self._convergence(self._traits(run)) if self._convergence else 0
        return converged + self.seed + self.box

    def corrected(self, run: Settings, *, resolution: bool) -> Array:
        if resolution:
            return self.at_fine_resolution(run) + self.beyond_one_box(run)
        return self.on_grid(run) + self.seed + self.box

    def training_set(self, points: Sequence[Point]) -> TrainingSet:
        plan = self._plan
        runs, fidelity = [plan.main_run(point) for point in points], fidelities(points)
        results = [self._snapshots(run) for run in runs]
        T0, gamma, u0 = (
            np.array([[each[name] for each in run] for run in results])
            for name in ("T0", "gamma", "u0")
        )
        names = [plan.family.name, *(entry.family for entry in plan.shapes)]
        families = tuple(dict.fromkeys(names))
        family = np.array([families.index(names[int(p.get("shapes", 0))]) for p in points])
        own = {each.name for each in plan.family.parameters}
        feature: Any = plan.family if has_own_emulator(plan.family) else None
        return TrainingSet(
            feature=feature,
            families=families,
            family=family,
            features=[run.feature for run in runs],
            fidelity=fidelity,
            design={
                name: np.where(
                    (family > 0) & (name in own), np.nan, [p.get(name, 0) for p in points]
                )
                for name in plan.box
            },
            bounds=plan.box,
            linear_ratio=np.array([_linear_ratio(run) for run in runs]),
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
                [np.tensordot(x, x, (0, 0)) / len(x) for x in self.residuals().values()], axis=0
            ),
        )

    def residuals(self) -> dict[str, Array]:
        """Samples of each remaining error, of shape (samples, redshifts, k), at mid mean flux."""
        plan, ratio = self._plan, self._ratio
        larger_box = np.mean([ratio(pair) for pair in plan.box_pairs(self._anchors[0])], axis=0)
        samples = {
            # The box is doubled twice, and the anchors' scatter is seen in one doubling.
            "small box": np.sqrt(2) * _scatter(self._doublings),
            "convergence": np.array([ratio(plan.convergence_pair(run)) for run in self._anchors]),
            "seed": self._seeds - self.seed,
            "box": [larger_box - self.seed - self.box],
        }
        if self._coarse_flow and self._convergence:
            # What was measured is corrected for. The part that is extrapolated stays an error.
            samples["convergence"] *= _TO_CONVERGED - 1
            samples["regression"] = self._coarse_flow.left_out + self._convergence.left_out
        return {name: np.array(each)[:, :, 4:6].mean(axis=2) for name, each in samples.items()}

    def _regressions(self, doubled: Sequence[Settings]) -> tuple[Regression, Regression]:
        """The whole box has faster flows than a quarter, and coarse cells smear those more."""
        whole, quarter, finer = np.swapaxes(
            [[self._ratio(pair) for pair in self._plan.doubled_pairs(run)] for run in doubled], 0, 1
        )
        traits = np.array([self._traits(run) for run in doubled])
        strength = np.array([np.sqrt(np.mean(_broad_bands(run) ** 2)) for run in doubled])
        noise = np.hypot(1, strength / _STRONG)
        return (
            Regression.fit(traits, whole - quarter, noise),
            Regression.fit(traits, _TO_CONVERGED * finer, noise),
        )

    def _traits(self, run: Settings) -> Array:
        """The gas, the linear power, and the point's own resolution correction on three scales."""
        gas = np.mean(
            [[each[x] for x in ("T0", "gamma", "u0")] for each in self._snapshots(run)], 0
        )
        own = self._ratio(self._plan.resolution_pair(run)).mean(axis=(0, 1))
        return np.array(
            [
                *np.log(gas),
                run.heating.z_rei,
                *_broad_bands(run),
                *map(np.mean, np.array_split(own, 3)),
            ]
        )

    def _doubling(self, run: Settings, part: int) -> Array:
        """How the resolution correction in `1/part` of the box differs from that in half of it."""
        run = self._plan.doubled(run)
        larger, smaller = (self._plan.resolution_pair(run, each) for each in (part, 2 * part))
        return self._ratio(larger) - self._ratio(smaller)

    def _ratio(self, pair: Pair) -> Array:
        """Below a small box's first mode, the ratio keeps its value there."""
        if pair[0] == pair[1]:
            return np.zeros_like(self.seed)
        lowest = np.max(
            [[each["k_skm"][0] for each in self._snapshots(run)] for run in pair], axis=0
        )
        return self.on_grid(pair[0], lowest) - self.on_grid(pair[1], lowest)

    def on_grid(self, run: Settings, lowest: Array | float = 0) -> Array:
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


def _linear_ratio(run: Settings) -> Array:
    return run.amplitude_ratio(K_IN_BOX_HMPC) ** 2


def _broad_bands(run: Settings) -> Array:
    return to_bands(_linear_ratio(run))[1:].reshape(4, -1).mean(axis=1)


def _scatter(samples: Array) -> Array:
    return (samples - samples.mean(axis=0)) * np.sqrt(len(samples) / (len(samples) - 1))
