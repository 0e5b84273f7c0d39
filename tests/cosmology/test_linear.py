import camb
import numpy as np
import pytest

from undula.cosmology.background import Cosmology
from undula.cosmology.linear import linear_modes

VARIED = Cosmology(n_s=0.95, A_s=2.2e-9, xi=0.35)  # midway between two of CAMB's runs


@pytest.fixture(scope="module")
def direct():
    parameters = camb.set_params(
        H0=67.36,
        ombh2=0.02237,
        omch2=0.12,
        mnu=0,
        num_massive_neutrinos=0,
        ns=0.95,
        As=2.2e-9,
        nnu=3.044 + 4.403 * 0.35**4,
        redshifts=[99],
        kmax=160,
        WantCls=False,
    )
    return camb.get_results(parameters)


def test_expansion_agrees_with_camb(direct):
    z = np.array([0, 4.2, 99, 3000])
    assert 67.36 * VARIED.expansion(1 / (1 + z)) == pytest.approx(
        direct.hubble_parameter(z), rel=1e-4
    )


@pytest.mark.parametrize(
    ("species", "variable"), [("gas", "delta_baryon"), ("dark_matter", "delta_cdm")]
)
def test_power_agrees_with_camb_even_where_it_is_extrapolated(direct, species, variable):
    k, _, (power,) = direct.get_linear_matter_power_spectrum(variable, variable)
    k, power = k[k > 0.03], power[k > 0.03]

    def ours(cosmology):
        modes = linear_modes(cosmology)
        amplitude = getattr(modes, species).amplitude
        return np.exp(2 * np.interp(np.log(k), np.log(modes.k_hmpc), np.log(amplitude)))

    assert k[-1] > 230
    assert ours(VARIED) == pytest.approx(power, rel=0.012)
    computed = (k > 1) & (k < 100)
    assert ours(VARIED)[computed] == pytest.approx(power[computed], rel=0.004)
    assert np.all(ours(Cosmology(n_s=0.95, A_s=2.2e-9))[computed] > 1.006 * power[computed])
