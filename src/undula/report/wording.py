"""Numbers from a summary as text, for the page and the terminal alike."""

from collections.abc import Mapping
from math import floor, log10
from typing import Any


def number(value: float, spread: float) -> str:
    """To two figures of `spread`."""
    if not (value and spread):
        return f"{value:.4g}"
    figures = max(floor(log10(abs(value))) - floor(log10(spread)) + 2, 2)
    return f"{float(f'{value:.{figures}g}'):.10g}"


def interval(marginal: Mapping[str, Any]) -> str:
    """The 95% limits."""
    lower, upper = (
        None if marginal[side] is None else number(marginal[side], marginal["std"])
        for side in ("lower95", "upper95")
    )
    if lower and upper:
        return f"{lower} to {upper}"
    return f"> {lower}" if lower else f"< {upper}" if upper else "unconstrained"


def mean(marginal: Mapping[str, Any]) -> str:
    spread = marginal["std"]
    return f"{number(marginal['mean'], spread)} ± {number(spread, spread)}"


def verdict(summary: Mapping[str, Any]) -> str:
    """How the best fit compares with no feature."""
    best = summary["modes"][0]
    text = (
        f"The best fit has χ² = {best['chi2']:.1f} for {summary['data_points']} data points, "
        f"and Δχ² = {best['delta_chi2']:+.1f} against the best fit with no feature."
    )
    if summary["log_bayes_factor"] is not None:
        text += (
            f" The Bayes factor for the feature is ln B = {summary['log_bayes_factor']:.2f} "
            f"± {summary['log_bayes_factor_error']:.2f}."
        )
    return text
