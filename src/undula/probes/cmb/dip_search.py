"""The best sound-speed fit on each of many skies at once."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from undula.arrays import Array, Points, select
from undula.features.sound_speed import SoundSpeed
from undula.features.sound_speed.nodes import Nodes
from undula.features.sound_speed.profile import Profiles
from undula.inference.coordinates import Coordinates
from undula.inference.polish import polish
from undula.inference.target import Target
from undula.priors.distributions import Uniform
from undula.priors.joint import Independent
from undula.priors.parameters import Prior
from undula.probes.cmb.probe import SKY, CmbProbe

_LOG_TIME_STEP, _LOG_WIDTH_STEP = 0.003, 0.28
_TEMPLATE_CHI2 = 7.0
# Inside the prior's limits on max(|u|, |s|), for the ε₂ that Planck allows.
_WEAKEST, _STRONGEST = 0.05, 0.9
_SEPARATION_WIDTHS, _SEPARATION_MPC = 3.0, 25.0
_STARTS, _TRIAL_GENERATIONS, _GENERATIONS = 4, 10, 150
_TOLERANCE = 0.01


@dataclass(frozen=True)
class DipSearch:
    """A matched filter proposes dips, which are then polished.

    `smooth` is one point near the best featureless fits, without the nodes and l.
    """

    probe: CmbProbe
    prior: Prior
    smooth: Points
    rng: np.random.Generator

    def delta_chi2(self, skies: Array) -> Array:
        """The least χ² with dips minus the least without, on each of these skies."""
        box = Independent({name: Uniform(*self.prior.bounds[name]) for name in self.smooth})
        starts = select(self.smooth, [0] * len(skies))
        plain, reference = self._polished(box, starts, skies, _GENERATIONS, featureless=True)
        each = np.repeat(np.arange(len(skies)), _STARTS)
        starts = self._nodes.points(self._proposed(skies)) | select(plain, each)
        tried, values = self._polished(self.prior, starts, skies[each], _TRIAL_GENERATIONS)
        best = _STARTS * np.arange(len(skies)) + values.reshape(-1, _STARTS).argmax(axis=1)
        _, values = self._polished(self.prior, select(tried, best), skies, _GENERATIONS)
        return -2 * (values - reference)

    @property
    def _nodes(self) -> Nodes:
        assert isinstance(self.probe.feature, SoundSpeed)
        return self.probe.feature.node_layout

    def _polished(
        self,
        prior: Prior,
        starts: Points,
        skies: Array,
        generations: int,
        featureless: bool = False,
    ) -> tuple[dict[str, Array], Array]:
        target = Target(prior, partial(self.probe.log_likelihood, featureless=featureless))
        coordinates = Coordinates.around(target, prior.sample(self.rng, 1000))

        def objective(x: Array, start: Array) -> Array:
            return target.log_densities(coordinates.points(x) | {SKY: skies[start]})[1]

        x, values = polish(
            objective,
            coordinates.of(starts),
            coordinates.box,
            self.rng,
            tolerance=_TOLERANCE,
            generations=generations,
        )
        return coordinates.points(x), values

    def _proposed(self, skies: Array) -> Profiles:
        """For each sky, the best few widths, each with its best separate dips."""
        widths = _log_grid(self._nodes.log10_widths, _LOG_WIDTH_STEP)
        single = self.probe.of(self.probe.feature.model_copy(update={"nodes": 1}))
        found = [self._best_dips(single, width, skies) for width in widths]
        gains, times, depths = map(np.array, zip(*found, strict=True))
        # Neighbouring widths mostly find the same dips, so those that stand out come first.
        padded = np.pad(gains, ((1, 1), (0, 0)), constant_values=-np.inf)
        stands_out = (gains >= padded[:-2]) & (gains >= padded[2:])
        ranks = np.argsort(-(gains + 2 * stands_out), axis=0)[:_STARTS]
        chosen = ranks.T.ravel(), np.repeat(np.arange(len(skies)), _STARTS)
        return Profiles(times[chosen], depths[chosen], widths[chosen[0]], self._nodes.logarithmic)

    def _best_dips(self, single: CmbProbe, width: float, skies: Array) -> tuple[Array, ...]:
        """Each sky's gain in χ² from its best dips of one width, and their times and depths."""
        bank = self._bank(single, width)
        flat = replace(bank[:1], depths=np.full((1, 1), 1e-12))
        chi2 = [single.chi2_on_every_sky(self._points(each))[:, skies] for each in (flat, bank)]
        gains, times = (chi2[0] - chi2[1]).T, bank.times[:, 0]
        reach = _SEPARATION_WIDTHS * width * (times if bank.logarithmic else np.ones_like(times))
        total, picks = np.zeros(len(skies)), []
        for _ in range(self._nodes.count):
            picks.append(gains.argmax(axis=1))
            total += gains.max(axis=1)
            limit = np.maximum(reach[picks[-1], None], _SEPARATION_MPC)
            gains[np.abs(times - times[picks[-1], None]) < limit] = -np.inf
        rows = np.sort(picks, axis=0).T
        return total, times[rows], bank.depths[rows, 0]

    def _bank(self, single: CmbProbe, width: float) -> Profiles:
        """One dip at each time, about as deep as noise could fake, if the prior allows that."""
        times = _log_grid(self._nodes.log10_times, _LOG_TIME_STEP)[:, None]
        depth, widths = 1e-3, np.full(len(times), width)
        bank = Profiles(times, np.full_like(times, depth), widths, self._nodes.logarithmic)
        strength = np.maximum(*bank.extremes()[:2])
        factor = np.sqrt(_TEMPLATE_CHI2 / np.maximum(single.signal_chi2(self._points(bank)), 1e-12))
        factor = np.clip(factor, _WEAKEST / strength, _STRONGEST / strength)
        return replace(bank, depths=np.maximum(depth * factor[:, None], 1.01e-4))

    def _points(self, bank: Profiles) -> Points:
        return replace(self._nodes, count=1).points(bank) | select(self.smooth, [0] * len(bank))


def _log_grid(log10_ends: tuple[float, float], step: float) -> Array:
    """The centres of equal cells in the logarithm."""
    count = int(np.ceil(np.log(10) * np.ptp(log10_ends) / step))
    return np.logspace(*log10_ends, 2 * count + 1)[1::2]
