"""A gluon fraction with its uncertainties, and the interval or bound that follows."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from qg_root.models.lund.types import Fraction

#: A fraction of exactly 0 or 1 would give every jet the same probability.
PUREST = 0.01
# An interval that ends this near to 0 or 1 does not exclude a pure sample.
_NEARLY_PURE = 0.03


@dataclass(frozen=True)
class Estimate:
    value: float
    stat: float  # one standard deviation
    model_down: float  # how far the assumptions can move the value
    model_up: float

    def shifted(self, by: float, *, stat: float = 0.0, model: float = 0.0) -> "Estimate":
        """Moved by an amount that has uncertainties of its own."""
        return replace(
            self,
            value=self.value + by,
            stat=math.hypot(self.stat, stat),
            model_down=math.hypot(self.model_down, model),
            model_up=math.hypot(self.model_up, model),
        )

    def widened(self, by: float) -> "Estimate":
        """With more model uncertainty on the side that the sign of `by` gives."""
        return replace(
            self,
            model_down=math.hypot(self.model_down, min(by, 0.0)),
            model_up=math.hypot(self.model_up, max(by, 0.0)),
        )

    @property
    def reach(self) -> tuple[float, float]:
        """Of the interval, down and up: sqrt((2 stat)² + model²)."""
        return math.hypot(2 * self.stat, self.model_down), math.hypot(2 * self.stat, self.model_up)

    def fraction(self) -> Fraction:
        value = min(max(self.value, PUREST), 1 - PUREST)
        low, high = value - self.reach[0], value + self.reach[1]
        bound: Literal["upper", "lower", "none"] | None = None
        if low < _NEARLY_PURE:
            low, bound = 0.0, "upper"
        if high > 1 - _NEARLY_PURE:
            high, bound = 1.0, "none" if bound else "lower"
        return Fraction(value, self.stat, max(self.model_down, self.model_up), low, high, bound)
