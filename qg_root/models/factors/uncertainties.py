"""How each named source of uncertainty moves the densities that the matrix method gives."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from qg_root.models.calibrated.weighted import Indices
from qg_root.models.factors.matrix import Counts, Matrix, Solution
from qg_root.models.histogram import Floats

#: The error of a simulated fraction's log odds: the part that samples share, and each one's own.
#: Together they make ±0.025 at a fraction of one half, about what parton densities give.
SHARED_ERROR, OWN_ERROR = 0.08, 0.06
#: For each assumption: its key in a Matrix, and its relative error.
ASSUMPTIONS = {
    "sample_dependence": ("dependence", 0.5),
    "unmatched": ("unmatched", 0.2),
    "heavy_flavour": ("heavy", 0.3),
}
STATISTICS = ("stat_data", "stat_simulation")

_STEP, _BATCH = 1e-3, 500

#: From the densities in data and in simulation to any numbers, along the last axis.
Quantity = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Composition:
    """The samples' gluon fractions in one bin, as far as they do not come from the simulation."""

    values: Floats  # NaN where they do
    shifts: Mapping[str, Floats]  # by source, with a value for each sample

    def of(self, samples: Indices) -> "Composition":
        return Composition(self.values[samples], {k: x[samples] for k, x in self.shifts.items()})

    def all_shifts(self, gluons: Floats, names: list[str]) -> dict[str, Floats]:
        """With those of the simulated fractions, which are among `gluons`."""
        slope = np.isnan(self.values) * gluons * (1 - gluons)
        own = dict(
            zip((f"fraction_{name}" for name in names), np.diag(OWN_ERROR * slope), strict=True)
        )
        found = ({"fractions": SHARED_ERROR * slope} if slope.any() else {}) | own
        return found | {name: found.get(name, 0) + x for name, x in self.shifts.items()}


def _fluctuations(matrix: Matrix, source: str) -> Iterator[Solution]:
    """With each count in turn moved by a small part of its error."""
    counts = matrix.counts.data if source == "stat_data" else matrix.counts.matched
    filled = np.flatnonzero(counts.sum_w2)
    for own in np.array_split(filled, -(-filled.size // _BATCH)):
        change = np.zeros((own.size, counts.sum_w2.size))
        change[np.arange(own.size), own] = _STEP * np.sqrt(counts.sum_w2.flat[own])
        change = change.reshape(-1, *counts.sum_w2.shape)
        yield matrix.solve(change, 0) if source == "stat_data" else matrix.solve(0, change)


@dataclass(frozen=True)
class Uncertainties:
    nominal: tuple[Floats, Floats]  # the densities in data and in simulation
    fluctuations: dict[str, tuple[Floats, Floats]]  # the same, with a leading axis
    varied: dict[str, tuple[Floats, Floats]]  # and under `unmatched_up` and the like

    @classmethod
    def of(
        cls,
        matrix: Matrix,
        fraction_shifts: Mapping[str, Floats],
        alternatives: Mapping[str, Counts],
        variations: Mapping[str, Counts],
    ) -> "Uncertainties":
        found = matrix.solve()
        fluctuations = {}
        for source in STATISTICS:
            data, simulation = zip(
                *((s.data, s.simulation) for s in _fluctuations(matrix, source)), strict=True
            )
            fluctuations[source] = np.concatenate(data), np.concatenate(simulation)
        # The simulation is what it is, so these change only what is concluded of the data.
        others = {}
        for way, sign in (("up", 1), ("down", -1)):
            for name, shifts in fraction_shifts.items():
                others[f"{name}_{way}"] = matrix.but(gluon_shifts=sign * shifts).solve().data
            for name, (key, error) in ASSUMPTIONS.items():
                others[f"{name}_{way}"] = matrix.but(**{key: 1 + sign * error}).solve().data
            for name, counts in alternatives.items():
                change = Matrix(counts, matrix.gluons).solve().data - found.data
                others[f"{name}_{way}"] = found.data + sign * change
        varied = {name: (data, found.simulation) for name, data in others.items()}
        for name, counts in variations.items():
            own = Matrix(counts, matrix.gluons).solve()
            varied[name] = own.data, own.simulation
        return cls((found.data, found.simulation), fluctuations, varied)

    def statistical(self, quantity: Quantity) -> dict[str, Floats]:
        """The covariance from each of the STATISTICS."""
        nominal = quantity(*self.nominal)
        slopes = {k: (quantity(*own) - nominal) / _STEP for k, own in self.fluctuations.items()}
        return {name: rows.T @ rows for name, rows in slopes.items()}

    def shifts(self, quantity: Quantity) -> dict[str, Floats]:
        """Under each direction of each other source."""
        nominal = quantity(*self.nominal)
        return {name: quantity(*own) - nominal for name, own in self.varied.items()}

    def error(self, quantity: Quantity) -> Floats:
        """The standard deviation from all sources together."""
        variance = sum(own.diagonal() for own in self.statistical(quantity).values())
        return np.sqrt(variance + sum(shift**2 for shift in self.shifts(quantity).values()) / 2)
