import numpy as np
import pytest

import undula
from undula.plugins.parameters import cobaya_name


@pytest.fixture(scope="session")
def boera(public_data):
    public_data("boera2019")


@pytest.fixture(scope="session")
def build():
    """Call with a Cobaya input and further inputs to merge into it, for Cobaya's model."""
    from cobaya.input import merge_info
    from cobaya.model import get_model

    def model(info, *changes):
        merged = merge_info(info, *changes)
        merged.pop("sampler", None)
        return get_model(merged | {"debug": 50})

    return model


@pytest.fixture(scope="session")
def converted(build):
    """The same, from an undula configuration."""
    return lambda config, *changes: build(undula.cobaya_input(config), *changes)


@pytest.fixture(scope="session")
def sampled():
    """Call with a Cobaya model and values by undula's names, for the values that it samples."""

    def values(model, given):
        named = {cobaya_name(name): float(x) for name, x in given.items()}
        named |= {f"log10_{name}": np.log10(abs(x)) for name, x in named.items() if x}
        named |= {f"inverse_{name}": 1 / x for name, x in named.items() if x}
        named |= {"ns": named.get("n_s"), "As": named.get("A_s"), "xi_dark": named.get("xi")}
        return {name: named[name] for name in model.parameterization.sampled_params()}

    return values
