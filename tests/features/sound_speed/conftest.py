import pytest

from undula.arrays import batch_of_one
from undula.features.sound_speed import SoundSpeed


@pytest.fixture(scope="session")
def dips():
    """Call with the nodes and l, for a feature and one point."""

    def make(taus, us, l, parameterization="log"):
        feature = SoundSpeed(nodes=len(taus), parameterization=parameterization)
        values = dict(zip(feature.node_layout.bounds, [*taus, *us, l], strict=True))
        return feature, batch_of_one(values | {"epsilon_1": 0.002, "epsilon_2": 0.03})

    return make
