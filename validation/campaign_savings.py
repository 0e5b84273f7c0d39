"""How many simulations a campaign's acquisition saves, on a formula whose posterior is known.

The "simulation" is a made-up flux power with five inputs, and the emulator an exact GP. Every
posterior is a sum over the same Sobol points, so the sampling noise cancels.
"""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from undula.arrays import from_matrix
from undula.inference.acquisition import Uncertainty, choose_batch, has_settled, landmarks, shifts

NAMES = ("f", "cut-off", "amplitude", "temperature", "mean flux")
K = np.geomspace(0.03, 1, 16)
DATA_ERROR, NUGGET, TOLERANCE = 0.08, 1e-6, 0.2
START, BATCH, MOST, SEEDS = 20, 5, 640, 8


def simulate(x):
    f, cut, amplitude, temperature, mean_flux = x.T[..., None]
    phase = K / (0.1 + 0.9 * cut)
    kept = 1 - f + f * (1 + amplitude * np.sin(2 * phase) ** 2) / (1 + phase**2)
    return np.log(kept + 0.05) - 2 * K * np.sqrt(0.2 + temperature) + np.log(1 + mean_flux)


GRID = qmc.Sobol(len(NAMES), rng=0).random(2**14)
DATA = simulate(np.array([[0.1, 0.4, 0.5, 0.4, 0.6]]))


def weights(model, variance):
    log_weight = -(((model - DATA) ** 2) / variance + np.log(variance)).sum(axis=1) / 2
    weight = np.exp(log_weight - log_weight.max())
    return weight / weight.sum()


def marks(weight):
    return landmarks(from_matrix(GRID, NAMES), weight)


TRUTH = marks(weights(simulate(GRID), DATA_ERROR**2 + 0 * DATA))


class Emulator:
    """One correlation length, of greatest evidence, and an amplitude for each k."""

    def __init__(self, x):
        self.x, y = x, simulate(x)
        self.mean, fits = y.mean(axis=0), []
        for self.length in np.geomspace(0.4, 3, 8):
            self.root = np.linalg.cholesky(self.prior(x, x) + NUGGET * np.eye(len(x)))
            white = solve_triangular(self.root, y - self.mean, lower=True)
            loss = (
                len(x) * np.log((white**2).mean(0)).mean() / 2 + np.log(self.root.diagonal()).sum()
            )
            fits.append((loss, self.length, self.root, white))
        _, self.length, self.root, self.white = min(fits, key=lambda fit: fit[0])

    def prior(self, a, b):
        return np.exp(-cdist(a, b, "sqeuclidean") / (2 * self.length**2))

    def whitened(self, a):
        return solve_triangular(self.root, self.prior(self.x, a), lower=True)

    def covariance(self, a, b):
        return self.prior(a, b) - self.whitened(a).T @ self.whitened(b)

    def posterior(self):
        basis = self.whitened(GRID)
        variance = np.outer(1 + NUGGET - (basis**2).sum(axis=0), (self.white**2).mean(axis=0))
        return weights(self.mean + basis.T @ self.white, DATA_ERROR**2 + variance)


def hypercube(size, rng):
    return qmc.LatinHypercube(len(NAMES), rng=rng).random(size)


def error(found):
    return shifts([found, TRUTH]).max()


def campaign(rng):
    """Simulations until the answer is right, until the rule stops it, and the error then."""
    x, history, right, stopped = hypercube(START, rng), [], None, None
    while not (right and stopped):
        emulator = Emulator(x)
        weight = emulator.posterior()
        history.append(marks(weight))
        if not right and error(history[-1]) < TOLERANCE:
            right = len(x)
        if not stopped and has_settled(history, range(START, len(x) + 1, BATCH), TOLERANCE):
            stopped = len(x), error(history[-1])
        posterior, candidates = (rng.choice(GRID, 300, p=weight) for _ in range(2))
        among = emulator.covariance(candidates, candidates)
        unknown = Uncertainty(
            emulator.covariance(posterior, candidates), among, NUGGET + 0 * among[0]
        )
        x = np.vstack([x, candidates[choose_batch([unknown], BATCH)]])
    return right, *stopped


def plain(rng):
    """The first of ever larger hypercubes that gives the right answer."""
    for size in np.geomspace(START, MOST, 21).round().astype(int):
        if error(marks(Emulator(hypercube(size, rng)).posterior())) < TOLERANCE:
            return size
    return np.inf


rows = np.array(
    [[*campaign(rng), plain(rng)] for rng in map(np.random.default_rng, range(SEEDS))], float
)
print(f"Right: every mean and limit within {TOLERANCE} standard deviations. {SEEDS} seeds.")
titles = (
    "campaign is right after",
    "it stops after",
    "its error then",
    "a hypercube is right with",
)
for title, column in zip(titles, rows.T, strict=True):
    print(f"{title}: median {np.median(column):.3g}, {column.min():.3g} to {column.max():.3g}")
