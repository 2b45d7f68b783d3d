"""Statistics of weighted jets, whose weights may be negative."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qg_root.models.histogram import Floats

Indices = NDArray[np.intp]
Reals = NDArray[np.floating]

_BLOCK = 8192  # jets


def blocks(size: int) -> list[slice]:
    """Work on a few jets at a time, so that no step needs a second copy of them all."""
    return [slice(start, start + _BLOCK) for start in range(0, max(size, 1), _BLOCK)]


def products(left: Reals, weight: Floats, right: Reals) -> Floats:
    """Σ w × left ⊗ right over the jets, which are the rows, in double precision.

    >>> products(np.ones((3, 1)), np.array([1.0, 2, 3]), np.eye(3))
    array([[1., 2., 3.]])
    """
    return np.asarray(sum(left[own].T * weight[own] @ right[own] for own in blocks(weight.size)))


def combined(values: Reals, factors: Floats) -> Floats:
    """`values @ factors`, without first making all values doubles."""
    return np.concatenate([values[own] @ factors for own in blocks(len(values))])


def effective_size(weight: Floats) -> float:
    """(Σw)² / Σw², the number of unweighted jets that say as much; 0 unless Σw > 0."""
    total = weight.sum()
    return float(1 / np.square(weight / total).sum()) if total > 0 else 0.0


def as_counts(weight: Floats) -> Floats:
    """Rescaled so that Σw = Σw². The weights then fluctuate like counts of jets."""
    return np.asarray(weight * effective_size(weight) / (weight.sum() or 1))


def mean(values: Reals, weight: Floats) -> Floats:
    """Along the first axis."""
    return np.asarray(sum(weight[own] @ values[own] for own in blocks(weight.size)) / weight.sum())


def deviation(values: Reals, weight: Floats) -> Floats:
    """The standard deviation, or 0 where negative weights leave no positive variance."""
    centre = mean(values, weight)
    squares = sum(weight[own] @ (values[own] - centre) ** 2 for own in blocks(weight.size))
    return np.asarray(np.sqrt(np.maximum(squares / weight.sum(), 0)))


def quantiles(values: Floats, weight: Floats, levels: ArrayLike) -> Floats:
    order = np.argsort(values, kind="stable")
    reached = np.maximum.accumulate(np.cumsum(weight[order]) - weight[order] / 2) / weight.sum()
    return np.asarray(np.interp(np.asarray(levels), reached, values[order]))
