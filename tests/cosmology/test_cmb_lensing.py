import numpy as np
import pytest
from camb.correlations import lensed_cls
from scipy.special import eval_jacobi, factorial

from undula.cosmology.cmb_lensing import lensed_changes, wigner_d

ELL = np.arange(301.0)


@pytest.mark.parametrize("m, n", [(0, 0), (1, -1), (2, 0), (3, 1), (4, -2), (4, -4)])
def test_wigner_functions_are_jacobi_polynomials(m, n):
    x, ell = np.linspace(-0.99, 0.99, 9)[:, None], np.arange(m, 40)
    norm = np.sqrt(
        factorial(ell + m) * factorial(ell - m) / factorial(ell + n) / factorial(ell - n)
    )
    halves = ((1 - x) / 2) ** ((m - n) / 2) * ((1 + x) / 2) ** ((m + n) / 2)
    expected = norm * halves * eval_jacobi(ell - m, m - n, m + n, x)
    np.testing.assert_allclose(wigner_d(x[:, 0], 40, m, n)[:, m:], expected, atol=1e-6)


def by_camb(spectra, **options):
    tt, te, ee, pp = spectra
    return lensed_cls(np.column_stack([tt, ee, 0 * tt, te]), pp, delta_cls=True, **options).T[
        [0, 3, 1]
    ]


@pytest.mark.parametrize("rows", [[0, 1, 2], [3]], ids=["unlensed spectra", "potential"])
def test_changes_match_differences_of_cambs_lensing_at_all_angles(rows):
    envelope = (ELL > 1) * np.exp(-((ELL / 120) ** 2))
    acoustic = np.cos(ELL / 9)
    spectra = envelope * np.array([2 + acoustic, acoustic, 2 - acoustic, 2e-5 + 0 * ELL])
    change = np.zeros_like(spectra)
    change[rows] = spectra[rows] * (0.3 + np.sin(ELL / 4))
    ours = lensed_changes(spectra, change[..., None].astype(np.float32))[:3, :, 0] - change[:3]

    def difference(**options):
        up, down = (by_camb(spectra + step * change, **options) for step in (1e-3, -1e-3))
        return (up - down) / 2e-3

    everywhere = difference(theta_max=None)
    tolerance = 1e-3 * np.abs(everywhere).max()
    # The last multipoles are a margin, which the response drops too.
    np.testing.assert_allclose(ours[:, 2:250], everywhere[:, 2:250], atol=tolerance)
    assert np.abs(ours - difference(theta_max=np.pi / 32)).max() > 30 * tolerance
