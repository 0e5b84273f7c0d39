"""The base of everything that a configuration file can set."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from undula.errors import UndulaError
from undula.registry import unknown


class Options(BaseModel):
    """Frozen and validated: an unknown key or a number that is not finite is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: object, where: str = "") -> Self:
        """Validate what a user wrote under the key `where`. A fault is one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = [_describe(fault, where) for fault in error.errors()]
            raise UndulaError("; ".join(faults)) from None

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            for key in values:
                if key not in cls.model_fields:
                    raise ValueError(str(unknown("key", key, cls.model_fields)))
        return values


def _describe(fault: Mapping[str, Any], where: str) -> str:
    key = ".".join(str(part) for part in (where, *fault["loc"]) if part != "")
    message = fault["msg"].removeprefix("Value error, ")
    if fault["type"] not in ("value_error", "missing"):
        message += f", not {fault['input']!r}"
    return f"{key or 'configuration'}: {message}"
