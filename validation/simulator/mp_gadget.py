"""From MP-Gadget's own initial conditions, 2 × 64³ in 2.5 Mpc/h, to its thermal state."""

from time import process_time

import h5py
import numpy as np
from shared import evolved, reference

from undula.simulation.gravity.particles import to_positions
from undula.simulation.initial_conditions import displace_uniform_gas
from undula.simulation.settings import Settings
from undula.simulation.state import State
from undula.spectra.measurement import measure

LATTICE, BOX_KPC, A_START = 64, 2500.0, 0.01
# How far each species' lattice is from the origin, in spacings, and its group in the file.
GAS, DARK_MATTER = (-0.4214, "PartType0"), (0.0786, "PartType1")


def flow(species, cells, offset):
    """Displacement in kpc/h and velocity in km/s, interpolated to another lattice by its modes."""
    shift, group = species
    with h5py.File(reference("peer_run/ic_z99.hdf5")) as file:
        place, velocity = (file[group][name][...].T for name in ("Coordinates", "Velocities"))
    origin = (np.indices((LATTICE,) * 3).reshape(3, -1) + shift) * BOX_KPC / LATTICE
    displacement = (place - origin + BOX_KPC / 2) % BOX_KPC - BOX_KPC / 2
    fields = np.reshape([*displacement, *velocity * np.sqrt(A_START)], (6, *(LATTICE,) * 3))
    mode = np.fft.fftfreq(LATTICE, 1 / LATTICE)
    distance = (np.arange(cells) + offset) / cells - shift / LATTICE
    waves = np.exp(2j * np.pi * np.outer(distance, mode)) @ np.fft.fft(np.eye(LATTICE))
    interpolation = waves.real / LATTICE
    for _ in range(3):
        fields = np.tensordot(fields, interpolation, (1, 1))
    return fields[:3], fields[3:]


def peer_state(settings):
    n, state = settings.cells, State.empty(settings, 1 / A_START - 1)
    to_cells, to_speed = n / BOX_KPC, A_START / settings.velocity_unit_kms
    displacement, velocity = flow(DARK_MATTER, n, 0)
    state.positions[:] = to_positions(np.indices((n,) * 3) + displacement * to_cells, n).reshape(
        3, -1
    )
    state.velocities[:] = (velocity * to_speed).reshape(3, -1)
    displacement, velocity = flow(GAS, n, 0.5)
    state.gas[1:4] = displacement * to_cells
    displace_uniform_gas(state.gas)
    # In Zel'dovich's approximation the velocity is proportional to the displacement.
    rate = np.vdot(velocity, displacement) / np.vdot(displacement, displacement)
    state.gas[1:4] *= rate * to_speed / to_cells
    state.gas[4] = 1.726 * to_speed**2
    return state


def run(cells):
    settings = Settings(cells=cells, box_hmpc=2.5, sightlines=4096, heating={"z_rei": None})
    state, started = peer_state(settings), process_time()
    results = [measure(each) for each in evolved(settings, state)]
    return results, state.steps, process_time() - started


if __name__ == "__main__":
    run(16)  # compiles
    peer = np.loadtxt(reference("peer_run/summary.txt"))
    for cells in (64, 128):
        results, steps, seconds = run(cells)
        print(f"\n{cells}³: {steps} steps, {seconds:.1f} CPU s with spectra")
        print("| z | T0 | theirs | gamma | theirs | P over theirs at modes 1, 2, 5, 10 |")
        for ours, (T0, gamma) in zip(results, peer[:, 10:12], strict=True):
            full_kernel = np.loadtxt(reference(f"peer_run/p1d_z{ours['z']}.txt"))[:, 2]
            ratios = ", ".join(f"{ours['p1d_kms'][i] / full_kernel[i]:.2f}" for i in (0, 1, 4, 9))
            print(
                f"| {ours['z']} | {ours['T0']:.0f} | {T0:.0f} | {ours['gamma']:.3f} | {gamma:.3f} "
                f"| {ratios} |"
            )
