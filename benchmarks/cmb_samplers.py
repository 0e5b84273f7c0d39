"""undula's tempered SMC beside BlackJAX's, on Planck. Needs `pip install blackjax`.

OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 python benchmarks/cmb_samplers.py

BlackJAX gets the same coordinates, and the same likelihood through a batched callback. Times are
CPU seconds, and for BlackJAX leave out the first step, which compiles.
"""

import time
from functools import cache
from itertools import product

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from blackjax.smc import extend_params, resampling

from undula.inference.coordinates import Coordinates
from undula.inference.population import Population
from undula.workflows.analysis import Analysis

SEEDS = 6
PARTICLES, MOVES = 2000, 40


def for_jax(target, size, rng):
    """The log prior, the log likelihood, and draws from the prior."""
    draws = target.prior.sample(rng, size)
    coordinates = Coordinates.around(target, draws)
    last = {}

    def both(x):
        flat = np.array(x).reshape(-1, x.shape[-1])
        if last.get("key") != flat.tobytes():
            found = Population.at(coordinates, flat, np.arange(len(flat)))
            last.update(
                key=flat.tobytes(), values=(found.log_prior, found.log_likelihood.clip(-1e30))
            )
        return [values.reshape(x.shape[:-1]) for values in last["values"]]

    def density(which):
        scalar = jax.ShapeDtypeStruct((), jnp.float64)
        return lambda x: jax.pure_callback(
            lambda x: both(x)[which], scalar, x, vmap_method="expand_dims"
        )

    return density(0), density(1), jnp.asarray(coordinates.of(draws))


def blackjax_smc(target, seed):
    log_prior, log_likelihood, x = for_jax(target, PARTICLES, np.random.default_rng(seed))
    walk = blackjax.mcmc.random_walk.build_additive_step()

    def move(key, state, log_density, root):
        # Steps of many sizes: one size alone is far worse on narrow modes.
        def step(key, position):
            one, other = jax.random.split(key)
            return 0.03 ** jax.random.uniform(one) * root @ jax.random.normal(other, position.shape)

        return walk(key, state, log_density, step)

    @jax.jit
    def stage(key, state):
        root = jnp.linalg.cholesky(jnp.cov(state.particles.T, aweights=state.weights))
        parameters = extend_params({"root": root})
        return blackjax.adaptive_tempered_smc(
            log_prior,
            log_likelihood,
            move,
            blackjax.rmh.init,
            parameters,
            resampling.systematic,
            0.6,
            num_mcmc_steps=MOVES,
        ).step(key, state)

    state, key, log_evidence, times = blackjax.smc.tempered.init(x), jax.random.key(seed), 0, []
    while state.tempering_param < 1:
        state, info = stage(jax.random.fold_in(key, len(times)), state)
        log_evidence += float(info.log_likelihood_increment)
        times.append(time.process_time())
    return log_evidence, times[-1] - times[0]


def own_smc(target, seed):
    settings = {"sampler.particles": PARTICLES, "sampler.effective_samples": 100}
    sampler, started = Analysis.read("sound-speed", settings).sampler, time.process_time()
    samples = sampler.sample(target, np.random.default_rng(seed))
    return samples.log_evidence, time.process_time() - started


@cache
def warm_target(nodes):
    target = Analysis.read("sound-speed", {"feature.nodes": nodes}).model().target()
    target.log_densities(target.prior.sample(np.random.default_rng(0), 10))
    return target


SAMPLERS = {"undula": own_smc, "BlackJAX": blackjax_smc}

if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    for nodes, (name, run) in product((1, 4), SAMPLERS.items()):
        values, seconds = np.transpose([run(warm_target(nodes), seed) for seed in range(SEEDS)])
        print(
            f"{nodes} nodes, {name}: {seconds.mean():.1f} s, "
            f"ln Z = {values.mean():.2f}, scatter {values.std(ddof=1):.2f}",
            flush=True,
        )
