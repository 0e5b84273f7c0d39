"""All that a result records about another code's snapshot, in one pass over its gas."""

from typing import Any

import numpy as np

from undula import progress
from undula.errors import UndulaError
from undula.simulation.external.snapshot import ParticleSnapshot
from undula.spectra.measurement import record
from undula.spectra.optical_depth import pixel_count
from undula.spectra.particle_sightlines import Sightlines
from undula.spectra.thermal_state import temperature_density_relation

_THERMAL_SAMPLE = 2**20
_BYTES_PER_PARTICLE, _BYTES_PER_CROSSING = 300, 8


def measure_particles(
    snapshot: ParticleSnapshot, *, z: float, box_kms: float, side: int, axis: str
) -> dict[str, Any]:
    """With `side`² sightlines. u₀ is null, and so are T₀ and γ if the gas is too uniform."""
    mean_density = snapshot.mean_hydrogen_cm3()
    sightlines = Sightlines(
        side=side,
        axis="xyz".index(axis),
        pixels=pixel_count(box_kms),
        box_kms=box_kms,
        box_cm=snapshot.box_cm,
        shape=snapshot.kernel,
    )
    # An odd stride does not fall in step with the lattice on which the particles began.
    stride, done, sample = snapshot.particles // _THERMAL_SAMPLE | 1, 0, []
    with progress.task(f"Sightlines at z = {z:g}") as report:
        for gas in snapshot.chunks():
            sightlines.add(gas)
            kept = slice(-done % stride, None, stride)
            overdensity = gas.hydrogen_cm3[kept] / mean_density
            sample.append(np.array([overdensity, gas.temperature_k[kept]], np.float32))
            done += len(gas.radius)
            report(done / max(snapshot.particles, done))
    try:
        T0, gamma = temperature_density_relation(*np.concatenate(sample, axis=1))
    except UndulaError:
        return record(z, sightlines.depth, box_kms, None, None, None)
    return record(z, sightlines.depth, box_kms, T0, gamma, None)


def measurement_bytes(*, particles: int, chunk: int, box_kms: float, side: int) -> float:
    """The most that `measure_particles` holds at once. A kernel is about six spacings across."""
    crossings = 6 * side / max(particles, 1) ** (1 / 3)
    held = min(chunk, particles) * (_BYTES_PER_PARTICLE + _BYTES_PER_CROSSING * crossings)
    return held + 4 * side**2 * box_kms + 64 * min(particles, _THERMAL_SAMPLE)
