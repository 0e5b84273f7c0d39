"""Two tests of Yuan et al. 2026: quick star formation (Appendix C) and k_damp (Figure 3)."""

from shared import RECORDS

import undula
from undula.files import atomic
from undula.simulation.settings import Settings


def compare(name, runs):
    paths = [RECORDS.folder.with_name(label) for label in runs]
    for path, keys in zip(paths, runs.values(), strict=True):
        atomic.write_json(path, RECORDS.result(Settings.parse(keys)))
    comparison = undula.compare(*paths, figure=f"docs/figures/{name}.png")
    for each in comparison["redshifts"]:
        changes = [x - 1 for x in each["ratio"]]
        in_errors = [abs(x) / e for x, e in zip(changes, each["relative_data_error"], strict=True)]
        print(
            f"{name}, z = {each['z']}: {min(changes):+.1%} to {max(changes):+.1%}, "
            f"at most {max(in_errors):.2f} of a data error, chi2 = {each['chi2']:.2g}"
        )


# Stars need the paper's resolution to form at all.
fine = {"box_hmpc": 5, "cells": 256}
compare("star_formation", {"stars": fine, "no stars": fine | {"star_formation": False}})

# The paper does not give the f and A of its figure. These are near its limits.
dao = {"model": "dao", "f": 0.2, "k_peak": 2, "A": 1, "free_damping": True}
compare(
    "damping", {f"k_damp = {k}": {"cells": 192, "feature": dao | {"k_damp": k}} for k in (20, 1)}
)
