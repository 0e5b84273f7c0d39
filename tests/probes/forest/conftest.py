import pytest

from undula.probes.forest.surveys import boera2019


@pytest.fixture(scope="session")
def boera(public_data):
    public_data("boera2019")
    return boera2019()
