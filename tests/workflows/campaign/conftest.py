"""A made-up simulator with known errors, so that a campaign's bookkeeping is quick to test."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from undula.errors import UndulaError
from undula.probes.forest.surveys import boera2019
from undula.spectra.mean_flux import fiducial_tau_eff
from undula.spectra.measurement import RESCALINGS


class Simulator:
    """ΛCDM at T₀ = 9000 K is the data. Coarse cells, small boxes and phases 0 are each off."""

    def __init__(self):
        self.ran, self.stop_after, self.refuses = [], None, lambda settings: False
        self.data = {part.z: part for part in boera2019()}

    def gas(self, settings):
        heating = settings.heating
        return {
            "T0": 4000 + 3000 * heating.H_A + heating.T_rei / 20,
            "gamma": 1.3 + 0.3 * heating.H_S,
            "u0": 2 * heating.H_A + 2 * (heating.z_rei - 5.5),
        }

    def truth(self, settings, z, k):
        data, gas = self.data[z], self.gas(settings)
        power = np.exp(np.interp(np.log(k), np.log(data.k_skm), np.log(data.p1d_kms)))
        lost = 1 - np.mean(settings.amplitude_ratio(np.geomspace(2, 25, 50)) ** 2)
        return power * np.exp(-k * (gas["T0"] - 9000) / 1500 - 3 * lost * np.exp(-20 * k))

    def __call__(self, settings, checkpoint):
        if len(self.ran) == self.stop_after:
            raise KeyboardInterrupt
        self.ran.append(settings.key)
        if self.refuses(settings):
            raise UndulaError("the gas is not finite")
        k = np.arange(1, int(6.4 * settings.box_hmpc)) * 0.047 / settings.box_hmpc
        coarseness = max(settings.cell_hmpc - 2.5 / 32, 0)
        loss = coarseness * (8 * settings.heating.H_A * k + 0.3 * settings.box_hmpc)
        factor = np.outer(RESCALINGS, np.exp(-loss) * (1.1 if settings.seed == 0 else 1))
        snapshots = [
            {"z": z, "k_skm": k, **self.gas(settings)}
            | {
                "rescalings": {
                    "tau_eff": RESCALINGS * fiducial_tau_eff(z),
                    "p1d_kms": self.truth(settings, z, k) * factor,
                }
            }
            for z in settings.redshifts
        ]
        return {"format_version": 1, "snapshots": snapshots}


@pytest.fixture
def simulator(public_data, monkeypatch):
    public_data("boera2019", "uvb")
    monkeypatch.setattr("undula.workflows.records.run_box", made_up := Simulator())
    return made_up


@pytest.fixture
def in_process():
    with ThreadPoolExecutor(1) as executor:
        yield executor
