"""Sightlines through a grid of gas."""

import sys
from math import isqrt

import numpy as np

from undula.arrays import Array
from undula.kernels import in_parallel
from undula.simulation import constants
from undula.simulation.snapshot import Snapshot
from undula.spectra.optical_depth import add_absorbers, doppler_width_kms, pixel_count

_WIDEST_SAMPLE_KMS = 3.0


def box_kms(snapshot: Snapshot) -> float:
    return snapshot.settings.box_kms(snapshot.z)


def lattice_side(sightlines: int, cells: int = sys.maxsize) -> int:
    """Of the smallest square that holds so many, with at most one for each row of cells."""
    return min(isqrt(sightlines - 1) + 1, cells)


def optical_depths(snapshot: Snapshot) -> Array:
    """The settings' sightlines, rounded up to a square lattice, and at most one a row of cells."""
    cells = snapshot.settings.cells
    side = lattice_side(snapshot.settings.sightlines, cells)
    rows = np.arange(side) * cells // side
    depth = np.empty((side, side, pixel_count(box_kms(snapshot))), np.float32)

    def fill(start: int, stop: int) -> None:
        for plane in range(start, stop):
            depth[plane] = plane_optical_depths(snapshot, rows[plane], rows)

    in_parallel(fill, side)
    return depth.reshape(side * side, -1)


def plane_optical_depths(snapshot: Snapshot, plane: int, rows: Array) -> Array:
    """Along some rows of cells in one plane, of shape (rows, pixels)."""
    settings, length_kms = snapshot.settings, box_kms(snapshot)
    axis = "xyz".index(settings.axis)
    density, velocity, energy = (
        np.moveaxis(snapshot.gas[field], axis, 1)[plane][:, rows] for field in (0, 1 + axis, 4)
    )
    neutral = snapshot.neutral_hydrogen_per_cm3(density, energy)
    width = doppler_width_kms(snapshot.temperature_k(density, energy))
    refinement = int(np.ceil(length_kms / settings.cells / _WIDEST_SAMPLE_KMS))
    samples = settings.cells * refinement
    hubble_flow = (np.arange(samples, dtype=np.float32) + 0.5) * (length_kms / samples)
    sample_mpc = settings.box_hmpc / settings.cosmology.h / samples / (1 + snapshot.z)
    depth = np.zeros((len(rows), pixel_count(length_kms)), np.float32)
    add_absorbers(
        depth,
        length_kms,
        column_cm2=np.exp(_refine(np.log(neutral), refinement))
        * (sample_mpc * constants.MEGAPARSEC),
        centre_kms=_refine(snapshot.peculiar_velocity_kms(velocity), refinement) + hubble_flow,
        width_kms=np.exp(_refine(np.log(width), refinement)),
    )
    return depth


def _refine(values: Array, factor: int) -> Array:
    """From (cells, sightlines) to (sightlines, cells × factor), by periodic cubic interpolation."""
    cells = len(values)
    padded = np.pad(values, [(2, 2), (0, 0)], "wrap")
    refined = np.empty((cells, factor, values.shape[1]), np.float32)
    for part in range(factor):
        below, t = divmod((part + 0.5) / factor - 0.5, 1)
        weights = (
            -t * (t - 1) * (t - 2) / 6,
            (t + 1) * (t - 1) * (t - 2) / 2,
            -(t + 1) * t * (t - 2) / 2,
            (t + 1) * t * (t - 1) / 6,
        )
        first = int(below) + 1
        refined[:, part] = sum(
            w * padded[first + i : first + i + cells] for i, w in enumerate(weights)
        )
    return refined.reshape(cells * factor, -1).T
