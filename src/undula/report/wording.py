"""Numbers from a summary as text, for the page and the terminal alike."""

from collections.abc import Mapping
from math import floor, isfinite, log10
from typing import Any

from scipy.special import chdtrc

from undula.priors.distributions import Distribution, InverseUniform, LogUniform, Normal

_DECISIVE_CHI2, _THREE_SIGMA, _MODERATE_LOG_ODDS = 4, 0.0027, 2.5


def number(value: float, spread: float) -> str:
    """To two figures of `spread`."""
    if not (value and spread and isfinite(value)):
        return f"{value:.4g}"
    figures = max(floor(log10(abs(value))) - floor(log10(spread)) + 2, 2)
    return f"{float(f'{value:.{figures}g}'):.10g}"


def heading(name: str, marginal: Mapping[str, Any]) -> str:
    return f"{name} [{marginal['unit']}]" if marginal["unit"] else name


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


def prior(shape: Distribution | None, ends: tuple[float, float], spread: float) -> str:
    """Without a `shape` of its own, a parameter has a part in a joint prior."""
    if isinstance(shape, Normal):
        return f"{number(shape.mean, shape.std)} ± {number(shape.std, shape.std)}"
    kinds: dict[type, str] = {LogUniform: ", in its logarithm", InverseUniform: ", in its inverse"}
    return " to ".join(number(end, spread) for end in ends) + kinds.get(type(shape), "")


def is_notable(summary: Mapping[str, Any], free_parameters: int) -> bool:
    """By Jeffreys' scale if there is a Bayes factor, and otherwise by Wilks' theorem."""
    if (log_odds := summary["log_bayes_factor"]) is not None:
        return log_odds > _MODERATE_LOG_ODDS
    return chdtrc(free_parameters, max(-_delta_chi2(summary), 0)) < _THREE_SIGMA


def _delta_chi2(summary: Mapping[str, Any]) -> float:
    delta = summary["delta_chi2_with_priors"]
    return summary["modes"][0]["delta_chi2"] if delta is None else delta


def conclusion(summary: Mapping[str, Any], free_parameters: int) -> str:
    if not free_parameters:
        delta = _delta_chi2(summary)
        if abs(delta) < _DECISIVE_CHI2:
            return f"The data do not tell this model from ΛCDM: Δχ² = {delta:+z.1f}."
        way = "worse" if delta > 0 else "better"
        return f"This model fits {way} than ΛCDM, by {abs(delta):.1f} in χ²."
    if is_notable(summary, free_parameters):
        return (
            "The feature fits notably better than ΛCDM. Before calling that a detection, allow for "
            "the search over its prior, and for any error in the data or the model."
        )
    shapes = " Those of its place or shape then mostly reflect the prior." * (free_parameters > 1)
    return f"No feature is detected, so the intervals are limits.{shapes}"


def verdict(summary: Mapping[str, Any]) -> str:
    """How the best fit compares with no feature."""
    best = summary["modes"][0]
    text = (
        f"The best fit has χ² = {best['chi2']:.1f} for {summary['data_points']} data points, "
        f"and Δχ² = {best['delta_chi2']:+z.1f} against the best fit with no feature."
    )
    if (with_priors := summary.get("delta_chi2_with_priors")) is not None:
        text += f" With the normal priors counted as measurements, Δχ² = {with_priors:+z.1f}."
    if summary["log_bayes_factor"] is not None:
        text += (
            f" The Bayes factor for the feature is ln B = {summary['log_bayes_factor']:.2f} "
            f"± {summary['log_bayes_factor_error']:.2f}."
        )
    return text


ACCURACY_HEADER = (
    "emulator",
    "simulations",
    "bins",
    "median error",
    "rms error",
    "over data's",
    "worst bin",
    "over predicted",
    "in 68%",
    "in 95%",
)


def accuracy_rows(validation: Mapping[str, Any]) -> list[list[str]]:
    """Under `ACCURACY_HEADER`. The baselines are shown over all bins together."""
    rows = [("deep kernel", group) for group in validation["groups"]]
    for name, groups in validation["baselines"].items():
        rows += [(name, group) for group in groups if group["bins"] == "all"]
    return [
        [
            name,
            f"{group['simulations']} ({group['count']})",
            group["bins"],
            f"{group['median_error']:.1%}",
            f"{group['rms_error']:.1%}",
            f"{group['rms_over_data_error']:.2f}",
            f"{group['worst_bin_over_data_error']:.2f}",
            f"{group['rms_over_predicted_error']:.2f}",
            f"{group['coverage68']:.0%}",
            f"{group['coverage95']:.0%}",
        ]
        for name, group in rows
    ]


def campaign_verdict(outcome: Mapping[str, Any]) -> str:
    size = f"{outcome['points']} points in {outcome['rounds']} round{'s' * (outcome['rounds'] > 1)}"
    if outcome["stopped"] == "settled":
        text = f"The posterior stopped moving after {size}."
    else:
        text = (
            f"The budget ran out after {size}, before the posterior was seen to settle: "
            "more simulations may move it."
        )
    if outcome["largest_shifts"]:
        text += f" The last round moved it by up to {outcome['largest_shifts'][-1]:.2f} σ."
    if outcome["failed_points"]:
        text += f" Left out, as their simulations failed: {outcome['failed_points']}."
    return text
