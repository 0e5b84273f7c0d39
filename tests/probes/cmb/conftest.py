from functools import cache

import pytest

from undula.workflows.analysis import Analysis


@pytest.fixture(scope="session", autouse=True)
def _with_data(planck):
    pass


@pytest.fixture(scope="session")
def model():
    """Call with settings, as `--set` takes them, for the example's model."""
    return cache(lambda *settings: Analysis.read("sound-speed", settings).model())
