import numpy as np
import pytest

from undula.probes.forest.gaussian import chi2_and_log_det


@pytest.mark.parametrize(("points", "bins"), [(1, 1), (33, 7), (64, 48), (3, 200)])
def test_it_agrees_with_lapack(points, bins, rng):
    roots = rng.normal(size=(3, bins, 2 * bins))
    matrices, scales = roots @ roots.mT, rng.random((2, points, bins))
    residual = rng.normal(size=(points, bins))
    whole = matrices[0] + np.einsum("tij,tpi,tpj->pij", matrices[1:], scales, scales)
    chi2 = np.sum(residual * np.linalg.solve(whole, residual[..., None])[..., 0], axis=1)
    np.testing.assert_allclose(
        chi2_and_log_det(residual, matrices[0], matrices[1:], scales),
        [chi2, np.linalg.slogdet(whole)[1]],
        rtol=1e-10,
    )
