"""Which external code runs a simulation, and how it is started."""

from typing import Annotated, Literal

from pydantic import Field

from undula.options import Options

_Word = Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)]


class ExternalCode(Options):
    """`launcher` goes before the executable, word for word. Only `name` changes the physics."""

    name: Literal["gizmo", "mp-gadget"]
    executable: str = Field(min_length=1)
    launcher: tuple[_Word, ...] = ()
