"""What a component must know about the Cobaya run that it is part of."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from cobaya.theories.cosmo import BoltzmannBase

from undula.arrays import Points
from undula.errors import UndulaError
from undula.features.base import Feature
from undula.features.sound_speed.prior import MaximumEntropy
from undula.plugins.parameters import point_of
from undula.plugins.priors import FEATURE_PRIOR
from undula.priors.parameters import check_ranges

_MOST_DRAWS = 20_000
_ROUNDING = 1e-9


def boltzmann_code(model: Any) -> Any:
    """Cobaya's wrapper of CAMB or CLASS, or None."""
    return next((each for each in model.theory.values() if isinstance(each, BoltzmannBase)), None)


def varied(model: Any) -> set[str]:
    """The sampled parameters, and those that are functions of them."""
    dependence = model.parameterization.sampled_input_dependence()
    return set(dependence).union(*dependence.values())


def varied_inputs(model: Any, component: Any) -> set[str]:
    return varied(model).intersection(component.get_attr_list_with_helpers("input_params"))


def refuse_shared_names(model: Any, feature: Feature) -> None:
    """Cobaya would hand a feature's `w`, say, to CAMB too, as the dark energy's."""
    names = {each.name for each in feature.parameters}
    for component in model.components:
        ours = type(component).__module__.startswith(__package__)
        if not ours and (shared := names.intersection(component.input_params)):
            raise UndulaError(
                f"{', '.join(sorted(shared))} would be a parameter of both {feature.name} and "
                f"{component.get_name()}"
            )


def require_meaningful(feature: Feature, point: Points) -> None:
    check_ranges(feature.parameters, point)
    feature.check(point)


def feature_draws(model: Any, feature: Feature, size: int) -> list[Points]:
    """Up to `size` meaningful points from the run's prior, the same at each start."""
    if not (draws := list(islice(_allowed_draws(model, feature), size))):
        raise UndulaError(f"the run's priors and values leave none of the prior of {feature.name}")
    return passing(draws, partial(require_meaningful, feature))


def passing(draws: list[Points], check: Callable[[Points], object]) -> list[Points]:
    """The draws at which `check` does not raise. If there are none, a chain could not start."""
    passed, causes = [], []
    for point in draws:
        try:
            check(point)
            passed.append(point)
        except UndulaError as error:
            causes.append(error)
    if not passed:
        raise causes[0]
    return passed


def _allowed_draws(model: Any, feature: Feature) -> Iterator[Points]:
    rng, joint = np.random.default_rng(0), model.prior.external.get(FEATURE_PRIOR)
    free = varied(model)
    size = _MOST_DRAWS if free.intersection(each.name for each in feature.parameters) else 1
    rows = model.prior.sample(size, ignore_external=True, random_state=rng) if free else [[]]
    for row in rows:
        values = model.parameterization.to_input(row)
        point = point_of(feature.parameters, values)
        if joint:
            _refuse_beyond_joint_prior(feature, point)
        if not joint or joint.logp(**{name: values[name] for name in joint.params}) > -np.inf:
            yield point


def _refuse_beyond_joint_prior(feature: Feature, point: Points) -> None:
    """It would cut the run's wider prior without a word."""
    prior = feature.prior()
    assert isinstance(prior, MaximumEntropy)
    for name, (lower, upper) in prior.bounds.items():
        if not lower - _ROUNDING <= point[name][0] <= upper + _ROUNDING:
            raise UndulaError(
                f"the run reaches {name} = {point[name][0]:g}, and the joint prior of "
                f"{feature.name} only {lower:g} to {upper:g}: stay within it, or give the "
                "component `prior: {}` to do without it"
            )
