"""Samples in GetDist's form, in memory and on disk."""

import io
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import getdist.chains
import numpy as np
from getdist import MCSamples

from undula.arrays import to_matrix
from undula.files import atomic
from undula.inference.target import Samples


@contextmanager
def quietly() -> Iterator[None]:
    """GetDist prints what it loads, and logs its choice of bandwidth, which only shapes a plot."""
    verbose, getdist.chains.print_load_details = getdist.chains.print_load_details, False
    # Without a handler, its call to `logging.warning` would give the user's process one.
    logging.root.addHandler(handler := logging.NullHandler())
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        getdist.chains.print_load_details = verbose


def to_getdist(
    samples: Samples, labels: Mapping[str, str], bounds: Mapping[str, tuple[float, float]]
) -> MCSamples:
    """Every column of `samples`. One without `bounds` is marked as derived."""
    names = list(samples.points)
    with quietly():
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


def write_chain(root: Path, chain: MCSamples) -> None:
    """The files that `getdist.loadMCSamples(root)` reads."""
    rows = io.StringIO()
    np.savetxt(rows, np.column_stack([chain.weights, chain.loglikes, chain.samples]), fmt="%.9g")
    atomic.write_text(root.with_suffix(".txt"), rows.getvalue())
    atomic.write_text(root.with_suffix(".paramnames"), str(chain.paramNames))
    atomic.write_text(root.with_suffix(".ranges"), str(chain.ranges))
