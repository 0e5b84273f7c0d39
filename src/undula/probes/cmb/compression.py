"""The data and the response, whitened and reduced to the directions that a model can reach."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from undula.arrays import Array
from undula.cosmology.cmb import BASELINE, calibrated
from undula.cosmology.cmb_response import Response
from undula.probes.cmb.measurements import Gaussian, LogNormal, Measurements

# A direction is dropped if ΔP/P = 1 at any one k has less χ² than this along it.
_NEGLIGIBLE_CHI2 = 1e-7


@dataclass(frozen=True)
class Compressed:
    """Everything that the likelihood needs, with the baseline spectra as the origin.

    The Gaussian data have χ² = |data − weights @ templates − kernel @ f|² + `remainder`, where f
    is ΔP/P at `k_mpc`. The skewed band powers are linear in the same way, by the `low_` arrays.
    """

    k_mpc: Array
    data: Array
    templates: Array
    kernel: Array
    remainder: Array
    low_baseline: Array
    low_templates: Array
    low_kernel: Array

    @cached_property
    def template_products(self) -> Array:
        return self.templates @ self.templates.T

    @cached_property
    def linear_kernel(self) -> Array:
        """From f to its products with the templates, and then to the skewed band powers."""
        return np.vstack([self.templates @ self.kernel, self.low_kernel])


def compress(parts: Sequence[Measurements], response: Response, templates: Array) -> Compressed:
    """`templates` are calibrated, with shape (4, ℓ, templates)."""
    count = templates.shape[-1]
    baseline = calibrated(response.baseline, BASELINE.A_planck).ravel()
    kernel = calibrated(response.kernel, BASELINE.A_planck).reshape(len(baseline), -1)
    templates = templates.reshape(len(baseline), count)
    products = np.zeros((1 + count + len(response.k_mpc),) * 2)
    for part in parts:
        if isinstance(part, Gaussian):
            residuals = part.measured - part.windows @ baseline
            columns = [residuals[:, None], part.windows @ templates, part.windows @ kernel]
            white = part.whiten(np.hstack(columns))
            products += white.T @ white
    root = _low_rank_root(products)
    low = LogNormal.joined([part for part in parts if isinstance(part, LogNormal)]).windows
    return Compressed(
        k_mpc=response.k_mpc,
        data=root[:, 0],
        templates=root[:, 1 : 1 + count].T,
        kernel=root[:, 1 + count :].astype(np.float32),
        remainder=products[0, 0] - root[:, 0] @ root[:, 0],
        low_baseline=low @ baseline,
        low_templates=(low @ templates).T,
        low_kernel=low @ kernel,
    )


def _low_rank_root(products: Array) -> Array:
    """R with as few rows as give RᵀR = `products`, by Cholesky with pivoting."""
    factor, pivots, rank, _ = lapack.dpstrf(products, tol=_NEGLIGIBLE_CHI2)
    return np.triu(factor[:rank])[:, np.argsort(pivots)]
