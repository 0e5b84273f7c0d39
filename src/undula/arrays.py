"""Names for the array types that cross between layers."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Points: TypeAlias = Mapping[str, Array]
"""A batch of n points: each parameter's name, with its n values."""
