from functools import cache

import pytest

from undula.workflows.analysis import Analysis


@pytest.fixture(scope="session", autouse=True)
def planck(public_data):
    public_data(
        "planck2018_plik_lite",
        "planck2018_spectra",
        "planck2018_lowl_compressed",
        "planck2018_lensing",
    )


@pytest.fixture(scope="session")
def model():
    """Call with settings, as `--set` takes them, for the example's model."""
    return cache(lambda *settings: Analysis.read("sound-speed", settings).model())
