"""The base of everything that a configuration file can set."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Frozen and validated: an unknown key or a number that is not finite is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
