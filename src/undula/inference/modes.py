"""The separate maxima of a likelihood, within its prior's support."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from undula.arrays import Array, Points
from undula.inference.coordinates import Coordinates
from undula.inference.polish import polish
from undula.inference.proposals import walk
from undula.inference.target import Target

_BINS, _MOST_SLICED, _MOST_SLICED_GROUPS = 512, 6, 2
_SLICES, _SLICES_OF_GROUPS = 5, 24
_OFFSPRING = 2000
_GENERATIONS = 200
_MOST_MODES, _MOST_SLICED_MODES = 60, 300
_PATH = np.array([0.04, 0.15, 0.3, 0.5, 0.7, 0.9])
_VALLEY = 0.05


def find_modes(target: Target, samples: Points, rng: np.random.Generator) -> dict[str, Array]:
    """Best first. With over two sorted groups the modes are too many, and sixty at most are kept.

    The likelihood's profile along each parameter is mapped, its peaks are polished, and two
    maxima count as one unless a valley lies between them (Ursem 1999).
    """
    coordinates = Coordinates.around(target, target.prior.sample(rng, 1000))
    profiles = _Profiles(coordinates)
    profiles.offer(coordinates.of(samples))
    for _ in range(_GENERATIONS):
        profiles.offer(_offspring(coordinates, profiles.members, rng))
    most = _MOST_SLICED_MODES if profiles.sliced else _MOST_MODES
    x, values = _separate(coordinates, *profiles.peaks(), most)
    x, values = polish(lambda x, _: coordinates.log_likelihood(x), x, coordinates.box, rng)
    return coordinates.points(_separate(coordinates, coordinates.sorted(x), values, most)[0])


class _Profiles:
    """The best point yet in each bin along each coordinate, as in MAP-Elites (Mouret & Clune).

    A broad mode can hide narrow ones in a profile. So, where the modes are few enough to list
    them all, each profile is also taken within slices of every other coordinate, or of the other
    sorted group's first.
    """

    def __init__(self, coordinates: Coordinates) -> None:
        self._coordinates = coordinates
        axes, groups = np.arange(len(coordinates.signs)), coordinates.groups
        along = groups[:, 0] if len(groups) else axes
        across, slices = (along, _SLICES_OF_GROUPS) if len(groups) > 1 else (axes, _SLICES)
        self.sliced = len(groups) <= _MOST_SLICED_GROUPS and len(along) <= _MOST_SLICED
        views = [(a, b) for a in along for b in across if a != b and self.sliced]
        views = views or [(a, a) for a in along]
        self._along, self._across = np.transpose(views)
        self._slices = slices if self.sliced else 1
        self._x = np.zeros((len(views) * self._slices * _BINS, len(axes)))
        self._values = np.full(len(self._x), -np.inf)

    @property
    def members(self) -> Array:
        return self._x[self._values > -np.inf]

    def offer(self, x: Array) -> None:
        values = self._coordinates.log_likelihood(x)
        order = np.argsort(values)
        x, values = self._coordinates.sorted(x[order]), values[order]
        slices = _bin(x[:, self._across], self._slices)
        profile = np.arange(len(self._along)) * self._slices + slices
        cells = profile * _BINS + _bin(x[:, self._along], _BINS)
        winners = np.full(len(self._x), -1)
        np.maximum.at(winners, cells.ravel(), np.repeat(np.arange(len(x)), cells.shape[1]))
        better = (winners >= 0) & (values[winners] > self._values)
        self._x[better], self._values[better] = x[winners[better]], values[winners[better]]

    def peaks(self) -> tuple[Array, Array]:
        around = maximum_filter1d(self._values.reshape(-1, _BINS), 3, mode="nearest").ravel()
        peak = (self._values == around) & (self._values > -np.inf)
        values, first = np.unique(self._values[peak], return_index=True)
        return self._x[peak][first], values


def _bin(x: Array, count: int) -> Array:
    return np.clip(x * count, 0, count - 1).astype(int)


def _offspring(coordinates: Coordinates, members: Array, rng: np.random.Generator) -> Array:
    """Members changed in three ways: a step, a part of another member, a difference of two."""
    x, donors, others = (
        coordinates.shuffled(members[rows], rng)
        for rows in rng.integers(len(members), size=(3, _OFFSPRING))
    )
    count, dimensions = x.shape
    parts = np.arange(dimensions)
    parts[coordinates.groups] = coordinates.groups[:, :1]
    chosen = parts == rng.choice(np.unique(parts), (count, 1))
    some = chosen | (rng.random(x.shape) < rng.random((count, 1)) ** 2)
    stepped = walk(np.arange(dimensions), np.full(dimensions, 0.05), x, rng)[0]
    shifted = x + (donors - others) * 0.02 ** rng.random((count, 1))
    kind = rng.integers(4, size=(count, 1))
    x = np.select(
        [some & (kind < 2), chosen & (kind == 2), some & (kind == 3)], [stepped, donors, shifted], x
    )
    return np.clip(x, *coordinates.box)


def _separate(coordinates: Coordinates, x: Array, values: Array, most: int) -> tuple[Array, Array]:
    """Drop each point from which a straight path leads to a better one without descending."""
    waiting = np.argsort(-values)
    leaders: list[int] = []
    while len(waiting) and len(leaders) < most:
        leader, waiting = waiting[0], waiting[1:]
        leaders.append(leader)
        path = x[waiting] + _PATH[:, None, None] * (x[leader] - x[waiting])
        along = coordinates.log_likelihood(path.reshape(-1, x.shape[1])).reshape(path.shape[:2])
        waiting = waiting[along.min(axis=0) < values[waiting] - _VALLEY]
    return x[leaders], values[leaders]
