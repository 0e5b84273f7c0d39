"""Samples in GetDist's form, in memory and on disk."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from getdist import MCSamples

from undula.arrays import to_matrix
from undula.files import atomic
from undula.inference.target import Samples


def to_getdist(
    samples: Samples, labels: Mapping[str, str], bounds: Mapping[str, tuple[float, float]]
) -> MCSamples:
    """Every column of `samples`. One without `bounds` is marked as derived."""
    import getdist.chains

    names = list(samples.points)
    verbose, getdist.chains.print_load_details = getdist.chains.print_load_details, False
    try:
        return MCSamples(
            samples=to_matrix(samples.points, names),
            weights=samples.weights,
            loglikes=-(samples.log_likelihood + samples.log_prior),
            names=[name if name in bounds else f"{name}*" for name in names],
            labels=[labels[name] for name in names],
            ranges={
                name: [end if np.isfinite(end) else None for end in ends]
                for name, ends in bounds.items()
            },
            sampler="uncorrelated",
        )
    finally:
        getdist.chains.print_load_details = verbose


def write_chain(root: Path, chain: MCSamples) -> None:
    """The files that `getdist.loadMCSamples(root)` reads."""
    rows = io.StringIO()
    np.savetxt(rows, np.column_stack([chain.weights, chain.loglikes, chain.samples]), fmt="%.9g")
    atomic.write_text(root.with_suffix(".txt"), rows.getvalue())
    atomic.write_text(root.with_suffix(".paramnames"), str(chain.paramNames))
    atomic.write_text(root.with_suffix(".ranges"), str(chain.ranges))
