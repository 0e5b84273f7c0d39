"""A user's own model: a Python function of k and of its parameters."""

import hashlib
import inspect
import pickle
import re
import runpy
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from numbers import Number
from pathlib import Path
from threading import RLock
from typing import Any, Literal

import numpy as np
from pydantic import field_serializer, field_validator

from undula.arrays import Array, Points, count, select
from undula.errors import UndulaError
from undula.features.base import BASELINE_H, Feature, LateFeature, PrimordialFeature
from undula.files.checksum import sha256
from undula.priors.distributions import Fixed
from undula.priors.joint import Independent
from undula.priors.parameters import Parameter, Prior

_PER_HMPC = {"k_hmpc": 1.0, "k_mpc": BASELINE_H}
# Likelihoods run on threads, and a user's function may keep a solver's state.
_ONE_CALL_AT_A_TIME = RLock()


class Function(Feature):
    """`model` is "file.py:function", or the function itself.

    Its first argument is `k_hmpc` or `k_mpc`, which states the units. The others are the
    parameters. One with a default is fixed there unless it is given a prior.
    """

    model: Any

    @field_validator("model")
    @classmethod
    def _has_source(cls, model: Any) -> Any:
        module, _, name = model.rpartition(":") if isinstance(model, str) else ("", "", "")
        # That is how a configuration that undula wrote names a function of this very program.
        if module in sys.modules and not Path(module).is_file():
            model = getattr(sys.modules[module], name, None)
            if not callable(model):
                raise ValueError(
                    f"{module} has no function {name}: give it as file.py:function, or in Python "
                    'with set={"feature.model": function}'
                )
        if callable(model) and not inspect.isfunction(inspect.unwrap(model)):
            raise ValueError("give a function that is written with def or lambda")
        return model

    @field_serializer("model")
    def _as_text(self, model: Any) -> str:
        return model if isinstance(model, str) else f"{model.__module__}:{model.__name__}"

    @property
    def name(self) -> str:
        return self._function.__name__

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(map(_parameter, self._arguments[1:]))

    def prior(self) -> Prior:
        """NaN stands for a prior that the configuration must give."""
        values = {p.name: np.nan if p.baseline is None else p.baseline for p in self.parameters}
        return Independent({name: Fixed(value) for name, value in values.items()})

    def checksums(self) -> dict[str, str]:
        if isinstance(self.model, str):
            return {"model": sha256(self._path)}
        text = repr((*_content(self.model, set()), self.parameters))
        return {"model": hashlib.sha256(text.encode()).hexdigest()}

    def values(self, k_hmpc: Array, points: Points) -> Array:
        """The function's own result, with shape (points, k)."""
        k = k_hmpc * _PER_HMPC[self._arguments[0].name]
        with _ONE_CALL_AT_A_TIME, _double_precision(), np.errstate(all="ignore"):
            values = self._quickly(k, points)
        for row, column in np.argwhere(~np.isfinite(values))[:1]:
            where = "".join(f", {p.name} = {points[p.name][row]:g}" for p in self.parameters)
            raise UndulaError(f"{self.name} is not finite at k = {k[column]:.3g}{where}")
        return values

    def _one_by_one(self, k: Array, points: Points) -> Array:
        values = np.empty((count(points), len(k)))
        try:
            for i in range(len(values)):
                values[i] = self._function(k.copy(), **self._given(points, i))
        except Exception as error:
            raise UndulaError(f"{self.name} must give a number for each k: {error!r}") from error
        return values

    def _at_once(self, k: Array, points: Points) -> Array:
        size = count(points)
        # JAX compiles anew for each shape.
        padded = 1 << (size - 1).bit_length() if "jax" in sys.modules else size
        columns = self._given(points, np.arange(padded)[:, None] % size)
        values = np.asarray(self._function(k.copy(), **columns), float)
        return np.broadcast_to(values, (padded, len(k)))[:size]

    def _quickly(self, k: Array, points: Points) -> Array:
        """Columns of values are much faster, but an `if` fails on them and a sum mixes them."""
        rows = [0, count(points) // 2, -1]
        if count(points) > len(rows) and "_unbatched" not in vars(self):
            alone = self._one_by_one(k, select(points, rows))
            with suppress(Exception):
                if np.allclose((values := self._at_once(k, points))[rows], alone, rtol=1e-9):
                    return values
            vars(self)["_unbatched"] = True
        return self._one_by_one(k, points)

    def _given(self, points: Points, rows: Array | int) -> dict[str, Array]:
        return {each.name: points[each.name][rows] for each in self.parameters}

    @property
    def _path(self) -> Path:
        return Path(self.model.rpartition(":")[0])

    @cached_property
    def _function(self) -> Callable[..., Any]:
        if callable(self.model):
            return self.model
        try:
            names = runpy.run_path(str(self._path))
        except Exception as error:
            raise UndulaError(f"feature.model: cannot run {self._path}: {error!r}") from error
        if not callable(function := names.get(name := self.model.rpartition(":")[2])):
            raise UndulaError(f"feature.model: {self._path} has no function {name!r}")
        return function

    @cached_property
    def _arguments(self) -> list[inspect.Parameter]:
        arguments = list(inspect.signature(self._function).parameters.values())
        if not arguments or arguments[0].name not in _PER_HMPC:
            raise UndulaError(
                f"the first argument of {self.name} must state its units: k_hmpc or k_mpc"
            )
        for each in arguments[1:]:
            plain = each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
            if not (
                plain and (each.default is each.empty or isinstance(each.default, int | float))
            ):
                raise UndulaError(f"{self.name}: each argument after k must be one number: {each}")
        return arguments


class LateFunction(Function, LateFeature):
    returns: Literal["transfer", "power_ratio"]

    def transfer(self, k_hmpc: Array, points: Points) -> Array:
        values = self.values(k_hmpc, points)
        if self.returns == "transfer":
            return values
        for column in np.flatnonzero((values < 0).any(axis=0))[:1]:
            raise UndulaError(f"{self.name} gives a negative power at {k_hmpc[column]:.3g} h/Mpc")
        return np.sqrt(values)


class PrimordialFunction(Function, PrimordialFeature):
    returns: Literal["primordial_change"]

    def power_change(self, k_mpc: Array, points: Points) -> Array:
        return self.values(k_mpc / BASELINE_H, points)


def class_for(returns: object) -> type[Function]:
    if returns in ("transfer", "power_ratio"):
        return LateFunction
    if returns == "primordial_change":
        return PrimordialFunction
    raise UndulaError(
        "feature.returns must say what the function gives: transfer, power_ratio, or "
        "primordial_change for ΔP/P"
    )


def _parameter(argument: inspect.Parameter) -> Parameter:
    """`Annotated[float, "keV"]` gives it a unit."""
    notes = getattr(argument.annotation, "__metadata__", ())
    unit = next((each for each in notes if isinstance(each, str)), "")
    plain = re.sub(r"([_%$#{}])", r"\\\1", re.sub(r"[\\^~]", "", f"{argument.name} [{unit}]"))
    label = r"\mathrm{" + plain.removesuffix(" []").replace(" ", r"\ ") + "}"
    baseline = None if argument.default is argument.empty else float(argument.default)
    return Parameter(argument.name, label, baseline, unit=unit)


def _content(function: Any, seen: set[Any]) -> list[Any]:
    """Its code, and the values and the user's other functions that it names."""
    seen.add(function := inspect.unwrap(function))
    codes, content = [function.__code__], []
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        numbers = [each for each in code.co_consts if not inspect.iscode(each)]
        content += [code.co_code, numbers, code.co_names]
    names = (name for code in codes for name in code.co_names)
    named = [function.__globals__.get(name) for name in names]
    for value in [*named, *inspect.getclosurevars(function).nonlocals.values()]:
        if inspect.isfunction(helper := inspect.unwrap(value) if callable(value) else value):
            if helper.__module__ == function.__module__ and helper not in seen:
                content += [*_content(helper, seen), helper.__defaults__]
        elif isinstance(value, Number | str | list | tuple | dict) or hasattr(value, "dtype"):
            with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
                content += [] if inspect.ismodule(value) else [repr(value)]
        elif value is not None and not hasattr(value, "__name__"):
            # An object, such as a spline. The bytes are only hashed, and never loaded.
            with suppress(Exception):
                content.append(hashlib.sha256(pickle.dumps(value, protocol=5)).digest())
    return content


def _double_precision() -> AbstractContextManager[Any]:
    return sys.modules["jax"].enable_x64(True) if "jax" in sys.modules else nullcontext()
