import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from undula.emulator.training_set import TrainingSet, one_family
from undula.features.dao import DarkAcousticOscillations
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


@pytest.fixture(scope="session")
def planck(public_data):
    parts = ("plik_lite", "spectra", "lowl_compressed", "lensing")
    public_data(*(f"planck2018_{part}" for part in parts))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch) -> Path:
    monkeypatch.setenv("UNDULA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


def pytest_xdist_setupnodes():
    """Test processes that run side by side would otherwise fight over the cores."""
    for library in ("OMP", "OPENBLAS"):
        os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is provided, as in CI, a skip would hide a test."""
    report = yield
    if report.skipped and os.environ.get("UNDULA_FORBID_SKIPS"):
        report.outcome = "failed"
    return report


def synthetic_log_power(points, k_skm):
    """A smooth made-up flux power, nonlinear in everything, for tests that need a known truth."""
    x = np.log(k_skm / 0.05)
    f, k_peak, amplitude, t0, gamma, u0, tau = (
        points[name][..., None] for name in ("f", "k_peak", "A", "T0", "gamma_gas", "u0", "tau_eff")
    )
    loss = f * (1.3 - 0.5 * f * amplitude) / (1 + k_peak / 15) * (1 + np.tanh(x)) / 2
    gas = np.sqrt(t0 / 8000) * (1.2 / gamma) ** 0.3 * (u0 / 7) ** 0.15
    tilt = (points["n_s"][..., None] - 0.965) * (1 + x)
    return 2.9 - 0.6 * x - 18 * k_skm * gas * tau**-0.2 + 1.1 * np.log(tau) - loss + tilt


@pytest.fixture(scope="session")
def truth():
    return synthetic_log_power


@pytest.fixture(scope="session")
def synthetic_suite():
    """Forty runs of `truth`."""
    rng, runs, k_skm = np.random.default_rng(1), 40, 0.0048 * np.arange(1, 49)
    bounds = {
        "f": (0, 1),
        "k_peak": (0.2, 50),
        "A": (0, 1.5),
        "n_s": (0.94, 0.99),
        "A_s": (1.9e-9, 2.3e-9),
        "xi": (0, 0.5),
    }
    design = {name: rng.uniform(*ends, runs) for name, ends in bounds.items()}
    thermal = {
        name: rng.uniform(*ends, (runs, 3))
        for name, ends in {"T0": (4000, 15000), "gamma": (0.8, 1.6), "u0": (1, 15)}.items()
    }
    fiducial = 0.0014 * (1 + np.array([5.0, 4.6, 4.2])) ** 4
    tau_eff = np.tile(np.outer(fiducial, np.linspace(0.7, 1.3, 10)), (runs, 1, 1))
    points = {name: values[:, None, None] for name, values in design.items()}
    points |= {name: values[..., None] for name, values in thermal.items()}
    points["gamma_gas"] = points["gamma"]
    return TrainingSet(
        feature=DarkAcousticOscillations(),
        **one_family(DarkAcousticOscillations(), design),
        fidelity=np.zeros(runs, int),
        design=design,
        bounds=bounds,
        redshifts=np.array([5.0, 4.6, 4.2]),
        k_skm=np.tile(k_skm, (3, 1)),
        tau_eff=tau_eff,
        p1d_kms=np.exp(synthetic_log_power(points | {"tau_eff": tau_eff}, k_skm)),
        residual_covariance=np.full((3, 48, 3, 48), 0.03**2),
        checksum="synthetic",
        **thermal,
    )
