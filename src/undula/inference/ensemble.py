"""emcee, run until its chains are many autocorrelation times long."""

from itertools import count
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from undula import progress
from undula.arrays import Array
from undula.errors import UndulaError
from undula.files.memory import require_memory
from undula.inference.sampler import Sampler
from undula.inference.target import Samples, Target
from undula.inference.unbounded import Unbounded

# emcee imports scipy.stats, which would add a quarter to the time of `evaluate`.
if TYPE_CHECKING:
    from emcee import EnsembleSampler

_JUMP_SHARE = 0.5
_FIRST_CHECK = 400
_RESTARTS = 3
_BURN_IN_TIMES = 3
_MOST_ROWS = 40_000


class Ensemble(Sampler):
    """Differential-evolution steps, mixed with independent jumps that are learned beforehand.

    Attributes
    ----------
    autocorrelation_times
        How long each walker's chain must be, for every parameter, after its burn-in.
    max_steps
        A chain that has not converged by then is an error.
    """

    method: str = "emcee"
    walkers: int = Field(default=128, ge=8)
    autocorrelation_times: float = Field(default=50, ge=50)
    max_steps: int = Field(default=50_000, ge=100)

    def sample(self, target: Target, rng: np.random.Generator) -> Samples:
        import emcee

        from undula.inference.jumps import learn_jumps

        self._refuse_bad_size(len(target.names))
        space = Unbounded.within(target.prior)

        def log_posterior(coordinates: Array) -> Array:
            log_prior, log_likelihood = target.log_densities(points := space.points(coordinates))
            return log_prior + log_likelihood + space.log_jacobian(coordinates, points)

        def allows(coordinates: Array) -> Array:
            return target.prior.log_density(space.points(coordinates)) > -np.inf

        def prior_draws(size: int) -> Array:
            return space.coordinates(target.prior.sample(rng, size))

        jumps, start = learn_jumps(log_posterior, allows, prior_draws, self.walkers, rng)
        for attempt in count():
            moves = [(emcee.moves.DEMove(sigma=0.4), 1 - _JUMP_SHARE), (jumps, _JUMP_SHARE)]
            sampler = emcee.EnsembleSampler(
                *start.shape, log_posterior, moves=moves, vectorize=True
            )
            sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
            if found := self._run_until_converged(sampler, start, space, attempt >= _RESTARTS):
                break
            # Walkers stick where the jumps are too rare, so their path shows what those lack.
            jumps, start = (
                jumps.relearned(sampler.get_chain(flat=True), rng),
                sampler.get_chain()[-1],
            )
        assert found
        return _collect(target, space, *found, sampler)

    def _refuse_bad_size(self, dimensions: int) -> None:
        if self.walkers < 2 * dimensions + 2:
            raise UndulaError(
                f"sampler.walkers: {dimensions} parameters need at least {2 * dimensions + 2}"
            )
        # emcee's differential move lists every pair of walkers in half of the ensemble.
        stored = 3 * self.walkers * dimensions * _FIRST_CHECK + 2 * self.walkers**2
        require_memory(8 * stored, f"an ensemble of {self.walkers} walkers")

    def _run_until_converged(
        self, sampler: "EnsembleSampler", start: Array, space: Unbounded, patient: bool
    ) -> tuple[Array, Array] | None:
        """The chain after its burn-in, and its autocorrelation times.

        Unless `patient`, None as soon as starting again with better jumps looks quicker.
        """
        state, most = start, self.max_steps
        goal = min(_FIRST_CHECK, most)
        with progress.task("Sampling") as report:
            while True:
                for _ in sampler.sample(state, iterations=goal - sampler.iteration):
                    report(sampler.iteration / goal)
                state = sampler.get_last_sample()
                chain = sampler.get_chain()
                times = autocorrelation_times(chain)
                burn_in = ceil(_BURN_IN_TIMES * times.max())
                needed = burn_in + self.autocorrelation_times * times.max()
                if goal >= needed:
                    return chain[burn_in:], times
                if goal >= most:
                    raise UndulaError(
                        f"the chain has not converged: {space.names[times.argmax()]} needs at "
                        f"least {needed:.0f} steps, and sampler.max_steps is "
                        f"{self.max_steps}"
                    )
                if needed > goal + _FIRST_CHECK and not patient:
                    return None
                goal = min(ceil(1.15 * needed), 3 * goal, most)


def autocorrelation_times(chain: Array) -> Array:
    """For each parameter of a chain of shape (steps, walkers, parameters).

    emcee's estimate takes out each walker's own mean, so it cannot see walkers that stay apart.
    The scatter of those means can, and the longer of the two times counts.
    """
    from emcee import autocorr

    with np.errstate(invalid="ignore"):
        within = np.nan_to_num(autocorr.integrated_time(chain, tol=0), nan=len(chain))
    between = len(chain) * chain.mean(axis=0).var(axis=0) / chain.var(axis=(0, 1))
    return np.maximum(np.maximum(within, between), 1)


def _collect(
    target: Target, space: Unbounded, chain: Array, times: Array, sampler: "EnsembleSampler"
) -> Samples:
    steps, walkers, dimensions = chain.shape
    stride = ceil(steps * walkers / _MOST_ROWS)
    # A walker that stays put is one row with more weight: repeats would mislead GetDist's kernels.
    by_walker = chain[::stride].swapaxes(0, 1).reshape(-1, dimensions)
    moves = np.flatnonzero(np.diff(by_walker, axis=0, prepend=np.nan).any(axis=1))
    points = space.points(by_walker[moves])
    log_prior, log_likelihood = target.log_densities(points)
    return Samples(
        points=points,
        weights=np.diff(moves, append=len(by_walker)).astype(float),
        log_likelihood=log_likelihood,
        log_prior=log_prior,
        effective_samples=float(steps * walkers / max(times.max(), stride)),
        diagnostics={
            "walkers": walkers,
            "steps": steps,
            "acceptance": float(sampler.acceptance_fraction.mean()),
            "chain_in_autocorrelation_times": float(steps / times.max()),
            "autocorrelation_steps": dict(zip(space.names, times.tolist(), strict=True)),
        },
    )
