"""The feature extractor: Appendix E of Yuan et al. 2026 (arXiv:2606.28482).

The same functions run on JAX arrays to train, and on NumPy arrays to predict.
"""

from typing import TypeAlias

import numpy as np

from undula.arrays import Array
from undula.emulator.inputs import Inputs

Weights: TypeAlias = dict[str, Array]

_GATE_SCALE, _GATE_POWER = 0.02, 3
_FILM_WIDTH = 4
_PROJECTIONS = 6
_INITIAL_SCATTER = 0.03
_INITIAL_BIAS = 1.0


def latent(weights: Weights, inputs: Inputs) -> Array:
    """A dimension for each input: eleven for a DAO. At f = 0 the feature's shape has no effect."""
    xp = inputs.f.__array_namespace__()
    if "projection" in weights:
        return xp.concat([inputs.shape @ weights["projection"], inputs.setting], axis=1)
    feature = xp.concat([inputs.f, gate(inputs.f) * inputs.shape], axis=1)
    feature = _layer(weights, "feature_2", _layer(weights, "feature_1", feature))
    setting = _layer(weights, "setting", inputs.setting)
    return _layer(weights, "merge", xp.concat([film(weights, feature, inputs.f), setting], axis=1))


def gate(f: Array) -> Array:
    """Equation 8."""
    return -f.__array_namespace__().expm1(-((f / _GATE_SCALE) ** _GATE_POWER))


def film(weights: Weights, features: Array, f: Array) -> Array:
    """Equation 9. Its small network has no biases, so at f = 0 it is the identity."""
    hidden = f.__array_namespace__().tanh(f @ weights["film_hidden"])
    return (1 + hidden @ weights["film_scale"]) * features + hidden @ weights["film_shift"]


def initial_weights(rng: np.random.Generator, feature_parameters: int, settings: int) -> Weights:
    """A network that passes each input to a latent dimension of its own, almost linearly.

    Training then starts from an ordinary GP, and bends its space only where the suite insists.
    """
    passed = [*range(feature_parameters), *range(8, 8 + settings)]
    merge = np.zeros((8 + 16, len(passed)))
    merge[passed, range(len(passed))] = 1
    first = np.eye(feature_parameters, 16) * 0.5
    first[0, 0] = 3  # f is not standardised
    weights = {
        "feature_1": first,
        "feature_2": np.eye(16, 8),
        "setting": np.eye(settings, 16),
        "merge": merge,
    }
    for name, matrix in list(weights.items()):
        weights[f"{name}_bias"] = np.full(matrix.shape[1], _INITIAL_BIAS)
    weights["film_hidden"] = np.linspace(0.5, 3, _FILM_WIDTH)[None]
    weights["film_scale"] = weights["film_shift"] = np.zeros((_FILM_WIDTH, 8))
    return {name: w + rng.normal(0, _INITIAL_SCATTER, w.shape) for name, w in weights.items()}


def initial_projection(bands: int) -> Weights:
    """For any shape: broad means of its bands, which training turns to what the forest feels."""
    centres = np.linspace(0, bands - 1, _PROJECTIONS)
    windows = np.exp(-(((np.arange(bands)[:, None] - centres) / (centres[1] - centres[0])) ** 2))
    return {"projection": 2 * windows / windows.sum(axis=0)}


def _layer(weights: Weights, name: str, x: Array) -> Array:
    xp = x.__array_namespace__()
    return xp.log1p(xp.exp(x @ weights[name] + weights[f"{name}_bias"]))
