"""The cuts on a tagger in one bin, and the cells in which its values are counted."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats

DEFAULT_CUTS = {"50": 0.5, "60": 0.6, "70": 0.7, "80": 0.8}  # shares of simulated quarks
_MOST_CELLS, _SHOWN_CELLS = 20, 20


def _quantiles(values: Floats, weight: Floats, levels: Floats) -> Floats:
    """Midway between two values, so that rounding takes none across. NaN counts as the lowest."""
    distinct = np.unique(values[np.isfinite(values)])
    if not (weight.sum() > 0 and distinct.size > 1):
        return np.zeros(levels.size)
    found = weighted.quantiles(
        np.nan_to_num(values, nan=distinct[0]).clip(*distinct[[0, -1]]), weight, levels
    )
    above = np.searchsorted(distinct, found, "right").clip(1, distinct.size - 1)
    return np.asarray((distinct[above - 1] + distinct[above]) / 2)


def _shape_edges(values: Floats, weight: Floats, count: int, boundaries: Floats) -> Floats:
    """Finer in the tails. An edge lies at each cut, so that weights and scale factors agree."""
    edges = _quantiles(values, weight, ndtr(np.linspace(-1, 1, count - 1) * -ndtri(0.5 / count)))
    low, high = _quantiles(values, weight, np.array([0.01, 0.99]))
    inside = boundaries[(boundaries > low) & (boundaries < high)]
    near = np.abs(edges - inside[:, None]).argmin(1)
    return np.union1d(np.delete(edges, near), inside)


@dataclass(frozen=True)
class Cells:
    """A cell includes its lower edge. The first lies below all edges, and the last above."""

    cuts: dict[str, float]
    shapes: tuple[Floats, Floats]  # the edges of the quarks' and the gluons' weights
    shown: Floats  # those of figures

    @classmethod
    def of(cls, values: Floats, weights: Floats, stated: Mapping[str, float], jets: float) -> Self:
        """Given simulated values, their `weights` as (flavour, jet), and the effective `jets`."""
        levels = 1 - np.array(list(DEFAULT_CUTS.values()))
        # In single precision, a cut is the same number in any program that applies it.
        usual = _quantiles(values, weights[0], levels).astype(np.float32).tolist()
        cuts = dict(stated or zip(DEFAULT_CUTS, usual, strict=True))
        count = int(np.clip(np.sqrt(jets) / 8, 4, _MOST_CELLS))
        quark, gluon = (_shape_edges(values, w, count, _boundaries(cuts)) for w in weights)
        low, high = _quantiles(values, weights.sum(0), np.array([0.005, 0.995]))
        shown = np.linspace(low, max(high, low + 1e-6), _SHOWN_CELLS + 1)
        if (values == values.round()).all():
            shown = (
                np.arange(np.floor(low), high + 2, np.ceil((high - low + 1) / _SHOWN_CELLS)) - 0.5
            )
        return cls(cuts, (quark, gluon), shown)

    @cached_property
    def edges(self) -> Floats:
        return np.unique(np.concatenate([_boundaries(self.cuts), *self.shapes, self.shown]))

    def index(self, values: Floats) -> Indices:
        """A value that is NaN passes no cut, and so lies in the first cell."""
        return np.where(np.isnan(values), 0, np.searchsorted(self.edges, values, "right"))

    def merging(self, edges: Floats) -> Floats:
        """The matrix from these cells to those of fewer edges."""
        coarse = np.append(0, np.searchsorted(edges, self.edges, "right"))
        return np.asarray(np.eye(edges.size + 1)[coarse])

    @cached_property
    def passing(self) -> Floats:
        """As (cell, cut): 1 where the cell's jets pass."""
        return np.asarray(1.0 * (np.append(-np.inf, self.edges)[:, None] >= _boundaries(self.cuts)))


def _boundaries(cuts: Mapping[str, float]) -> Floats:
    """A jet passes above its cut, and not at it."""
    values = np.array(list(cuts.values()))
    return np.asarray(values + 1e-13 * np.abs(values) + 1e-60)
