"""What each code's header says about its units, its cosmology and its kernel."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from undula.errors import UndulaError
from undula.simulation.constants import HUBBLE_100

KernelName: TypeAlias = Literal[
    "cubic", "quartic", "quintic", "wendland-c2", "wendland-c4", "wendland-c6"
]

# Each kernel's number in GIZMO and in MP-Gadget, and its name in SWIFT and in Gadget-4.
_KERNELS: dict[KernelName, tuple[int, int | None, str, str | None]] = {
    "cubic": (3, 1, "Cubic spline (M4)", "CUBIC_SPLINE_KERNEL"),
    "quartic": (4, 4, "Quartic spline (M5)", None),
    "quintic": (5, 2, "Quintic spline (M6)", None),
    "wendland-c2": (6, None, "Wendland C2", "WENDLAND_C2_KERNEL"),
    "wendland-c4": (7, None, "Wendland C4", "WENDLAND_C4_KERNEL"),
    "wendland-c6": (9, None, "Wendland C6", "WENDLAND_C6_KERNEL"),
}
_KERNEL_KEYS = ("Kernel_Function_ID", "DensityKernel", "Kernel function")
_GADGET_UNITS = ("UnitLength_in_cm", "UnitMass_in_g", "UnitVelocity_in_cm_per_s")
_GIZMO_UNITS = ("UnitLength_In_CGS", "UnitMass_In_CGS", "UnitVelocity_In_CGS")
_SWIFT_UNITS = ("Unit length in cgs (U_L)", "Unit mass in cgs (U_M)", "Unit time in cgs (U_t)")


@dataclass(frozen=True)
class Convention:
    """`length`, `mass`, `velocity` and `energy` turn a file's numbers into proper cgs.

    A smoothing length times `support` is the radius at which the kernel ends.
    """

    code: str
    a: float
    h: float
    hubble_per_s: float
    length: float
    mass: float
    velocity: float
    energy: float
    support: float = 1.0


class Header:
    """A snapshot's attributes, with those that the user has supplied."""

    def __init__(self, path: Path, values: Mapping[str, Any]) -> None:
        self.path, self.values = path, values

    def number(self, *names: str, default: float | None = None) -> float:
        """The first of `names` that is there."""
        name = next((name for name in names if name in self.values), names[0])
        if (value := self.values.get(name, default)) is None:
            raise UndulaError(f"{self.path} has no {name} in its header: set header.{name}")
        if not (isinstance(value, int | float) and np.isfinite(value)):
            raise UndulaError(f"{self.path}: {name} must be a number, not {value!r}")
        return float(value)

    def positive(self, *names: str) -> float:
        if (value := self.number(*names)) <= 0:
            raise UndulaError(f"{self.path}: {names[0]} must be positive, not {value:g}")
        return value

    def box_size(self) -> float:
        sides = self.values.get("BoxSize")
        if not isinstance(sides, list):
            return self.positive("BoxSize")
        if not 0 < min(sides) == max(sides):
            raise UndulaError(f"{self.path}: BoxSize is {sides}, which is not a cube")
        return float(sides[0])

    def gas_particles(self) -> int:
        totals = self.values.get("NumPart_Total", self.values.get("TotNumPart"))
        if not isinstance(totals, list):
            raise UndulaError(f"{self.path} has no NumPart_Total in its header")
        high_word = self.values.get("NumPart_Total_HighWord", [0])[0]
        return int(totals[0] if totals[0] >= 2**32 else totals[0] + 2**32 * high_word)

    def kernel(self) -> KernelName | None:
        """None if the header does not say."""
        for name, labels in _KERNELS.items():
            numbered = zip(_KERNEL_KEYS, labels, strict=False)
            if labels[-1] in self.values or any(self.values.get(k, "") == x for k, x in numbered):
                return name
        for key in set(_KERNEL_KEYS) & set(self.values):
            raise UndulaError(f"{self.path}: {key} = {self.values[key]!r} is an unknown kernel")
        # Gadget-4 lists its compile-time options, and has the cubic spline unless one says not.
        return "cubic" if "Git_commit" in self.values else None

    def convention(self) -> Convention:
        for name in ("ComovingIntegrationOn", "Cosmological run"):
            if not self.number(name, default=1):
                raise UndulaError(f"{self.path} is not from a cosmological run: {name} is 0")
        if self.values.get("Code") == "SWIFT" or _SWIFT_UNITS[0] in self.values:
            return self._swift()
        if _GIZMO_UNITS[0] in self.values:
            # GIZMO has already divided its units by h.
            return self._gadget("GIZMO", *map(self.positive, _GIZMO_UNITS))
        if _GADGET_UNITS[0] not in self.values:
            keys = ", ".join(f"header.{name}" for name in _GADGET_UNITS)
            raise UndulaError(
                f"{self.path} has an unknown unit convention, with no {_GADGET_UNITS[0]}, "
                f"{_GIZMO_UNITS[0]} or SWIFT's Units: if it is Gadget's, set {keys}"
            )
        length, mass, speed = map(self.positive, _GADGET_UNITS)
        h = self.positive("HubbleParam")
        code = "MP-Gadget" if "TotNumPart" in self.values else "Gadget"
        return self._gadget(code, length / h, mass / h, speed)

    def _gadget(self, code: str, length: float, mass: float, speed: float) -> Convention:
        a, h = self.positive("Time"), self.positive("HubbleParam")
        if abs(a * (1 + self.number("Redshift", default=1 / a - 1)) - 1) > 1e-3:
            raise UndulaError(f"{self.path}: Time is not the scale factor of its Redshift")
        if "Hubble" in self.values:  # Gadget-4 can do without h, and then sets HubbleParam to 1.
            h = self.positive("Hubble") * speed / length / HUBBLE_100
        if code == "MP-Gadget":
            peculiar = 1 if self.number("UsePeculiarVelocity", default=0) else 1 / a
            hubble = peculiar / (a * self.positive("RSDFactor")) * speed / length
        else:
            peculiar, hubble = np.sqrt(a), h * HUBBLE_100 * self._expansion(a)
        return Convention(code, a, h, hubble, a * length, mass, peculiar * speed, speed**2)

    def _expansion(self, a: float) -> float:
        matter = self.positive("Omega0", "Omega_Matter")
        vacuum = self.number("OmegaLambda", "Omega_Lambda")
        radiation = self.number("Omega_Radiation", default=0)
        curvature = 1 - matter - vacuum - radiation
        return float(np.sqrt(radiation / a**4 + matter / a**3 + curvature / a**2 + vacuum))

    def _swift(self) -> Convention:
        length, mass, time = map(self.positive, _SWIFT_UNITS)
        a, speed = self.positive("Scale-factor"), length / time
        hubble, support = self.positive("H [internal units]") / time, self.positive("Kernel gamma")
        return Convention(
            "SWIFT",
            a,
            self.positive("h"),
            hubble,
            a * length,
            mass,
            speed,
            (speed / a) ** 2,
            support,
        )
