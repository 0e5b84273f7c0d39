"""The CMB probe: the likelihood of any primordial feature, on the real sky or on mock ones."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from scipy import sparse

from undula import progress
from undula.arrays import Array, Points, count, select, with_constants
from undula.cosmology import cmb_response
from undula.cosmology.cmb import BASELINE, PIVOT_MPC, calibrated, stored
from undula.errors import UndulaError
from undula.features.base import PrimordialFeature
from undula.features.primordial import ExpandedFeature, Expansion
from undula.kernels import in_chunks
from undula.priors.parameters import Parameter, Prior
from undula.probes.base import Probe, Shared
from undula.probes.cmb import tables
from undula.probes.cmb.combination import Combination
from undula.probes.cmb.compression import Compressed, compress
from undula.probes.cmb.measurements import LogNormal, Measurements
from undula.probes.cmb.resolution import refuse_unresolved, require_finite
from undula.probes.cmb.skies import Skies
from undula.probes.cmb.smooth import LARGEST_TILT, SmoothModel, Terms

SKY = "sky"
"""The key under which a batch of points says which mock sky each is compared with."""

_CHUNK = 1024
_LOG_A_S = {"log_A_s": BASELINE.log_A_s}
_Arrays = TypeVar("_Arrays", Compressed, tables.Tables)


@dataclass(frozen=True)
class Selection:
    """Some data: a name fit for a file, and what they hold.

    `spectra` are Planck's from ℓ = 30, and `single_low_multipoles` is TT at each ℓ below.
    With ACT or SPT, all the Gaussian data are one `combination`.
    """

    name: str
    measurements: Sequence[Measurements]
    spectra: Sequence[str]
    single_low_multipoles: bool
    combination: Combination | None = None


class CmbProbe(Probe):
    """`chi2` integrates ΔP/P against the response. `log_likelihood` uses tables if it can."""

    family: ClassVar[str] = "cmb"

    def __init__(self, feature: PrimordialFeature, selection: Selection, free: bool) -> None:
        self.feature, self.selection = feature, selection
        self.smooth = SmoothModel(feature, free)
        self.measurements = selection.measurements
        self._name = selection.name + "-free" * free

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.smooth.parameters

    @property
    def data_points(self) -> int:
        return sum(part.count for part in self.measurements)

    def prior(self) -> Prior:
        return self.smooth.prior()

    def offers(self) -> Shared:
        """The CMB measures the primordial spectrum, in a model without dark radiation."""
        return {
            "n_s": lambda points: self.smooth.index_and_ratio(points)[0],
            "A_s": lambda points: 1e-10 * np.exp(with_constants(points, _LOG_A_S)["log_A_s"]),
            "xi": lambda points: np.zeros(count(points)),
        }

    def check(self, points: Points) -> None:
        n_s, _ = self.smooth.index_and_ratio(points)
        if len(far := n_s[np.abs(n_s - BASELINE.n_s) > LARGEST_TILT]):
            raise UndulaError(
                f"n_s = {far[0]:g} is further than {LARGEST_TILT} from the CMB's baseline, "
                f"{BASELINE.n_s}, about which the tilt is expanded"
            )
        refuse_unresolved(self.feature, points, self.skies.compressed)

    def chi2(self, points: Points, *, featureless: bool = False) -> Array:
        return self._chi2(points, None if featureless else self._integrated)

    def log_likelihood(self, points: Points, *, featureless: bool = False) -> Array:
        chi2 = self._chi2(points, None if featureless else self._products)
        return self._log_normalisation - chi2 / 2

    def spectra(self, points: Points, *, featureless: bool = False) -> Array:
        """Calibrated and lensed, with shape (points, 4, ℓ): see `undula.cosmology.cmb`."""
        terms, response = self.smooth.terms(points), self._response
        change = 0 if featureless else self._change(points, terms) * terms.size[:, None]
        change = np.broadcast_to(change, (len(terms.tilt), len(response.k_mpc)))
        raw = response.baseline[..., None] + response.kernel @ change.T.astype(np.float32)
        smooth = self.smooth.templates(response) @ terms.weights.T
        return np.moveaxis(calibrated(raw, BASELINE.A_planck) + smooth, -1, 0)

    def whitened(self, points: Points, *, featureless: bool = False) -> Array:
        """What each point predicts for `skies.whitened_data`."""
        terms = self.smooth.terms(points)
        change = np.zeros((1, len(self.skies.compressed.k_mpc)))
        if not featureless:
            change = self._change(points, terms) * terms.size[:, None]
        return self.skies.whitened(terms.weights, change)

    def mock(self, truths: Points, rng: np.random.Generator, *, featureless: bool = False) -> Self:
        """This probe on one mock sky for each true point. Points choose theirs by the key `SKY`."""
        other = copy(self)
        other.skies = skies = self.skies.mock(self.whitened(truths, featureless=featureless), rng)
        if self._expansion:
            with_data = tables.data_products(self._basis, skies.compressed, skies.data)
            other._tables, other._basis = replace(self._tables, with_data=with_data), self._basis
        return other

    def of(self, feature: PrimordialFeature) -> Self:
        """This probe, on the same skies, for another feature that has the same expansion."""
        other = copy(self)
        other.feature, other.smooth = feature, replace(self.smooth, feature=feature)
        vars(other).pop("_expansion", None)
        return other

    def signal_chi2(self, points: Points) -> Array:
        """The feature's squared signal-to-noise ratio in the Gaussian data."""
        terms = self.smooth.terms(points)
        return self._products(points, terms, np.zeros(len(terms.tilt), dtype=int)).own

    def chi2_on_every_sky(self, points: Points) -> Array:
        """Shape (points, skies), up to a number for each sky. The points differ only in ΔP/P."""
        terms = self.smooth.terms(select(points, slice(1)))
        k_mpc = self.skies.compressed.k_mpc
        change = self._quick_change(points, terms) * (k_mpc / PIVOT_MPC) ** terms.tilt * terms.size
        gains = self.skies.gains(terms.weights, change.astype(np.float32))
        return -2 * self.log_likelihood(points)[:, None] + gains[:, :1] - gains

    @cached_property
    def skies(self) -> Skies:
        def compute() -> Compressed:
            response = cmb_response.response()
            return compress(self.measurements, response, self.smooth.templates(response))

        skewed = [part for part in self.measurements if isinstance(part, LogNormal)]
        return Skies.observed(_stored(Compressed, self._name, compute), LogNormal.joined(skewed))

    def _chi2(self, points: Points, products: Callable[..., tables.Products] | None) -> Array:
        def of_chunk(chunk: Points) -> Array:
            terms = self.smooth.terms(chunk)
            sky = chunk[SKY] if SKY in chunk else np.zeros(len(terms.tilt), dtype=int)
            feature = products(chunk, terms, sky) if products else None
            return self.skies.chi2(terms.weights, sky, feature, terms.size)

        if products == self._products and self._expansion:
            _ = self._tables  # They are computed on first use, which must be outside the threads.
        _ = self.skies
        return in_chunks(of_chunk, points, _CHUNK)

    def _integrated(self, points: Points, terms: Terms, sky: Array) -> tables.Products:
        return self.skies.products(self._change(points, terms), sky)

    def _products(self, points: Points, terms: Terms, sky: Array) -> tables.Products:
        if not self._expansion:
            return self._integrated(points, terms, sky)
        coefficients = self._expansion.coefficients(points, terms.stretch)
        products = self._tables.products(coefficients, terms.tilt, sky)
        if not coefficients.covered.all():
            rest = np.flatnonzero(~coefficients.covered)
            others = select(points, rest)
            exact = self._integrated(others, self.smooth.terms(others), sky[rest])
            products.own[rest], products.with_data[rest] = exact.own, exact.with_data
            products.linear[rest, : exact.linear.shape[1]] = exact.linear
        return products

    def _change(self, points: Points, terms: Terms) -> Array:
        """ΔP/P at the response's wavenumbers, times the tilt."""
        k_mpc = self.skies.compressed.k_mpc
        if isinstance(terms.stretch, float):
            change = self.feature.power_change(k_mpc, points)
        else:
            rows = [
                self.feature.power_change(k_mpc * stretch, select(points, [row]))
                for row, stretch in enumerate(terms.stretch)
            ]
            change = np.vstack(rows)
        require_finite(self.feature, change)
        return change * np.exp(np.outer(terms.tilt, np.log(k_mpc / PIVOT_MPC)))

    def _quick_change(self, points: Points, terms: Terms) -> Array:
        """ΔP/P for ranking points, so zero will do at the few that an expansion does not cover."""
        stretch = float(np.ravel(terms.stretch)[0])
        if not self._expansion:
            return self.feature.power_change(self.skies.compressed.k_mpc * stretch, points)
        runs, values, _ = self._expansion.coefficients(points, stretch)
        first, sizes, starts = runs.reshape(-1, 3).T
        columns = np.repeat(first - starts, sizes) + np.arange(len(values))
        ends = np.cumsum([0, *runs[..., 1].sum(axis=1)])
        basis = np.vstack(self._basis, dtype=np.float32)
        return sparse.csr_array((values, columns, ends), shape=(len(runs), len(basis))) @ basis

    @cached_property
    def _response(self) -> cmb_response.Response:
        return cmb_response.response()

    @cached_property
    def _log_normalisation(self) -> float:
        return self.skies.low.log_normalisation

    @cached_property
    def _expansion(self) -> Expansion | None:
        return self.feature.expansion() if isinstance(self.feature, ExpandedFeature) else None

    @cached_property
    def _basis(self) -> list[Array]:
        assert self._expansion
        return self._expansion.basis(self.skies.compressed.k_mpc)

    @cached_property
    def _tables(self) -> tables.Tables:
        assert self._expansion
        name, compressed = f"{self._name}-{self._expansion.name}", self.skies.compressed
        return _stored(tables.Tables, name, lambda: tables.tabulate(self._basis, compressed))


def _stored(kind: type[_Arrays], name: str, compute: Callable[[], _Arrays]) -> _Arrays:
    def arrays() -> dict[str, Any]:
        with progress.task("Folding the data into the CMB's response, once"):
            result = compute()
        return {field.name: getattr(result, field.name) for field in fields(result)}

    return kind(**stored(f"{cmb_response.NAME}-{name}-v2", arrays))
