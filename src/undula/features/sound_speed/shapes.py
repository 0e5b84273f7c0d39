"""The paper's three classes of profile: a single dip, separate dips, or substructure."""

import numpy as np
from scipy import ndimage

from undula.arrays import Array
from undula.features.sound_speed.profile import Profiles

SHAPES = ("single dip", "separate dips", "substructure")

# A dip ends where it falls below this depth, about a third of what Planck can detect, or below
# this share of the deepest point if that is less.
_VISIBLE_DEPTH, _VISIBLE_SHARE = 2e-3, 0.05
_LARGEST_DISTORTION = 0.1
_SAMPLES = 4000


def classify(profiles: Profiles) -> list[str]:
    """A dip is plain if it is within a tenth of its depth of one node's bell, of width l."""
    return [_shape(profiles[row : row + 1]) for row in range(len(profiles))]


def _shape(profile: Profiles) -> str:
    start, end, _ = profile.support()[0]
    x = np.linspace(start, end, _SAMPLES)
    depth = -profile.u(-np.exp(x))[0]
    position = (x if profile.logarithmic else np.exp(x)) / profile.widths[0]
    labels, count = ndimage.label(depth > min(_VISIBLE_DEPTH, _VISIBLE_SHARE * depth.max()))
    dips = ndimage.find_objects(labels)
    if not all(_is_plain(position[dip], depth[dip]) for dip in dips):
        return SHAPES[2]
    return SHAPES[0] if count == 1 else SHAPES[1]


def _is_plain(position: Array, depth: Array) -> bool:
    bell = depth.max() * np.exp(-((position - position[depth.argmax()]) ** 2) / 2)
    return bool(np.abs(depth - bell).max() < _LARGEST_DISTORTION * depth.max())
