"""Statistics of weighted jets, whose weights may be negative."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qg_root.models.histogram import Floats

Indices = NDArray[np.intp]


def effective_size(weight: Floats) -> float:
    """(Σw)² / Σw², the number of unweighted jets that say as much; 0 unless Σw > 0."""
    total = weight.sum()
    return float(1 / np.square(weight / total).sum()) if total > 0 else 0.0


def as_counts(weight: Floats) -> Floats:
    """Rescaled so that Σw = Σw². The weights then fluctuate like counts of jets."""
    return np.asarray(weight * effective_size(weight) / (weight.sum() or 1))


def mean(values: Floats, weight: Floats) -> Floats:
    """Along the first axis."""
    return np.asarray(weight @ values / weight.sum())


def deviation(values: Floats, weight: Floats) -> Floats:
    """The standard deviation, or 0 where negative weights leave no positive variance."""
    return np.sqrt(np.maximum(mean((values - mean(values, weight)) ** 2, weight), 0))


def quantiles(values: Floats, weight: Floats, levels: ArrayLike) -> Floats:
    order = np.argsort(values, kind="stable")
    reached = np.maximum.accumulate(np.cumsum(weight[order]) - weight[order] / 2) / weight.sum()
    return np.asarray(np.interp(np.asarray(levels), reached, values[order]))
