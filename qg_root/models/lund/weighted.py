"""Statistics of weighted jets, whose weights may be negative."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def effective_size(weight: Floats) -> float:
    """(Σw)² / Σw², the number of unweighted jets that say as much; 0 unless Σw > 0."""
    total = weight.sum()
    return float(1 / np.square(weight / total).sum()) if total > 0 else 0.0


def as_counts(weight: Floats, sample: Indices) -> Floats:
    """Rescale each sample so that Σw = Σw²: its weights then fluctuate like counts of jets."""
    counts = np.zeros(len(weight))
    for k in np.unique(sample):
        own = weight[sample == k]
        if size := effective_size(own):
            counts[sample == k] = own / own.sum() * size
    return counts


def mean(values: Floats, weight: Floats) -> float:
    return float(weight @ values / weight.sum())


def sample_means(values: Floats, weight: Floats, sample: Indices) -> Floats:
    return np.asarray(np.bincount(sample, weight * values) / np.bincount(sample, weight), float)


def deviation(values: Floats, weight: Floats) -> float:
    """The standard deviation, or 0 where negative weights leave no positive variance."""
    return float(np.sqrt(max(mean((values - mean(values, weight)) ** 2, weight), 0.0)))


def quantiles(values: Floats, weight: Floats, levels: ArrayLike) -> Floats:
    """Where the cumulative weight first reaches each level."""
    order = np.argsort(values, kind="stable")
    reached = np.maximum.accumulate(np.cumsum(weight[order])) / weight.sum()
    # Equal weights put jets exactly on round levels, where rounding would pick the side.
    rows = np.searchsorted(reached, np.asarray(levels) - 1e-9)
    return values[order[np.minimum(rows, len(values) - 1)]]
