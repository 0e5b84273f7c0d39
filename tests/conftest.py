import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from undula.files import public_data as registry

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    """Call with the data sets that a test needs. Tests never download: without them, it skips."""

    def require(*data_sets):
        missing = [name for name in registry.names(*data_sets) if registry.find(name) is None]
        if missing:
            pytest.skip(
                f"needs {missing[0]}: run `undula data download {' '.join(data_sets)}` "
                "or set UNDULA_DATA"
            )

    return require


@pytest.fixture
def empty_cache(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("UNDULA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is provided, as in CI, a skip would hide a test."""
    report = yield
    if report.skipped and os.environ.get("UNDULA_FORBID_SKIPS"):
        report.outcome = "failed"
    return report
