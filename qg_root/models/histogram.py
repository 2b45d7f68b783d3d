"""Weighted histograms of nSD."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qg_root.schema.errors import UserError

Floats = NDArray[np.float64]

MAX_NSD = 20_000  # a jet has fewer splittings than constituents


@dataclass(frozen=True, slots=True)
class Histogram:
    """Σw and Σw² for nSD = 0, 1, 2… along the last axis; other axes index histograms."""

    sum_w: Floats
    sum_w2: Floats

    @classmethod
    def of_jets(cls, nsd: ArrayLike, weights: ArrayLike | None = None) -> Self:
        """From each jet's nSD. Jets without constituents, whose nSD is -1, are left out.

        >>> Histogram.of_jets([0, 2, 2, -1]).sum_w
        array([1., 0., 2.])
        """
        values = np.asarray(nsd, float)
        weight = np.ones_like(values) if weights is None else np.asarray(weights, float)
        if values.ndim != 1 or weight.shape != values.shape or not np.isfinite(weight).all():
            raise UserError("give one nSD and, if any, one finite weight for each jet")
        n, weight = as_counts(values)[values >= 0], weight[values >= 0]
        sum_w, sum_w2 = (np.bincount(n, w, minlength=1).astype(float) for w in (weight, weight**2))
        return cls(sum_w, sum_w2)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.sum_w[index], self.sum_w2[index])

    def __add__(self, other: Self) -> Self:
        short, long = sorted((self, other), key=lambda own: own.length)
        total = type(self)(long.sum_w.astype(float), long.sum_w2.astype(float))
        total.sum_w[..., : short.length] += short.sum_w
        total.sum_w2[..., : short.length] += short.sum_w2
        return total

    def sum(self, axis: int | tuple[int, ...] = 0) -> Self:
        return type(self)(self.sum_w.sum(axis), self.sum_w2.sum(axis))

    def scaled(self, factor: ArrayLike) -> Self:
        """With all weights multiplied; an array of factors runs along the leading axes."""
        by = np.asarray(factor, float)
        by = by.reshape(by.shape + (1,) * (self.sum_w.ndim - by.ndim))
        return type(self)(self.sum_w * by, self.sum_w2 * by**2)

    def resized(self, length: int) -> Self:
        pad = [(0, 0)] * (self.sum_w.ndim - 1) + [(0, max(0, length - self.length))]
        return type(self)(*(np.pad(x, pad)[..., :length] for x in (self.sum_w, self.sum_w2)))

    def trimmed(self) -> Self:
        """Without the empty bins at the end."""
        filled = np.flatnonzero(self.sum_w2.reshape(-1, self.length).any(axis=0))
        return self.resized(filled[-1] + 1 if filled.size else 1)

    @property
    def length(self) -> int:
        return int(self.sum_w.shape[-1])

    @property
    def effective_scale(self) -> Floats:
        """Σw/Σw²: the factor after which the weights sum to the effective number of jets."""
        return ratio(self.sum_w.sum(-1), self.sum_w2.sum(-1))

    @property
    def effective_jets(self) -> Floats:
        """(Σw)²/Σw²: the number of unweighted jets that would be as precise."""
        return np.asarray(self.sum_w.sum(-1) * self.effective_scale)

    @property
    def density(self) -> Floats:
        """Each bin's share. A bin that negative weights take below zero counts as empty."""
        content = np.maximum(self.scaled(self.effective_scale).sum_w, 0)
        return ratio(content, content.sum(-1, keepdims=True))


def as_counts(nsd: NDArray[Any]) -> NDArray[np.int64]:
    if not ((nsd == np.round(nsd)) & (nsd >= -1) & (nsd <= MAX_NSD)).all():
        raise UserError(
            f"nSD must be whole numbers from -1 to {MAX_NSD}; for bin contents use fit_histogram"
        )
    return nsd.astype(np.int64)


def ratio(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """top / bottom, and 0 where bottom is 0."""
    a, b = np.broadcast_arrays(np.asarray(top, float), np.asarray(bottom, float))
    return np.asarray(np.divide(a, b, out=np.zeros(a.shape), where=b != 0))
