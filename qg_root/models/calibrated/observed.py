"""What the likelihood sees of one sample in one bin, and what the model predicts for it."""

from dataclasses import dataclass

import numpy as np

from qg_root.models.calibrated import classes, weighted
from qg_root.models.calibrated.jets import SampleJets
from qg_root.models.histogram import Floats

#: A sample's own parameters: its gluon fraction, and its shares of quiet and of busy outliers.
OWN = 3

_MOST_CELLS = 24
_LEAST_VARIANCE = 1e-3  # relative; it gives a control that never varies a logarithm
_LEAST_ERROR = 1e-4  # of such a control. With less, rounding would steer the minimiser.


def moments(controls: Floats, weight: Floats) -> Floats:
    """The controls' part of a class's row of quantities."""
    mean = weighted.mean(controls, weight)
    return np.append(np.log(mean), weighted.deviation(controls, weight) / mean)


@dataclass(frozen=True)
class Observed:
    """`values` holds the root of each cell's count, then each control's mean in units of itself,
    then ln of its variance over its squared mean. Their errors then hardly depend on their size."""

    edges: Floats  # of radiation. One more cell lies below them all, and one above.
    counts: Floats  # of effective jets
    moments: Floats  # of the jets between the first and the last edge
    values: Floats
    covariance: Floats  # statistical

    @classmethod
    def of(cls, jets: SampleJets, parameters: Floats) -> "Observed":
        """With the range of the cells set by the classes of `parameters`."""
        size = jets.weight.sum()
        cells = int(np.clip(np.sqrt(size) / 2, 4, _MOST_CELLS))
        edges = np.linspace(*classes.inner_range(classes.rows(parameters)), cells + 1)
        cell = np.searchsorted(edges, jets.radiation)
        counts = np.bincount(cell, jets.weight, cells + 2).astype(float)
        roots = np.sqrt(counts.clip(0) + 0.25)

        inner = jets.weight * ((cell > 0) & (cell <= cells))
        inner = inner if inner.sum() > size / 2 else jets.weight
        found = moments(jets.controls, inner)
        ln_mean, width = np.split(found, 2)
        variance, share, covariance = width**2 + _LEAST_VARIANCE, inner / inner.sum(), np.zeros(1)
        for own in weighted.blocks(cell.size):
            excess = jets.controls[own] / np.exp(ln_mean) - 1
            # How much each jet moves each value.
            pulls = np.hstack(
                [
                    np.eye(cells + 2)[cell[own]] * (jets.weight[own, None] / (2 * roots)),
                    share[own, None] * excess,
                    share[own, None] * (excess**2 - width**2 * (1 + 2 * excess)) / variance,
                ]
            )
            covariance = covariance + pulls.T @ pulls
        diagonal = covariance.diagonal().copy()
        diagonal[: cells + 2] = diagonal[: cells + 2].clip(0.25)
        # Few jets give a noisy covariance, which would pass for knowledge of some directions.
        np.fill_diagonal(covariance, diagonal * (1 + len(diagonal) / size) + _LEAST_ERROR**2)
        values = np.concatenate([roots, np.ones_like(ln_mean), np.log(variance)])
        return cls(edges, counts, found, values, covariance)

    def components(self, point: Floats) -> Floats:
        """Expected counts as (…, quarks or gluons or outliers, cell).

        `point` holds the classes' parameters and then the sample's OWN along its last axis.
        """
        gluons, quiet, busy = np.moveaxis(point[..., -OWN:, None], -2, 0)
        below = classes.share_below(self.edges, classes.rows(point[..., :-OWN]))
        shares = np.diff(below, prepend=0, append=1) * np.stack([1 - gluons, gluons], axis=-2)
        ends = np.eye(self.counts.size)[[0, -1]]
        outliers = (quiet * ends[0] + busy * ends[1])[..., None, :]
        parts = np.concatenate([shares * (1 - quiet - busy)[..., None], outliers], axis=-2)
        return np.asarray(self.counts.sum() * parts)

    def predict(self, point: Floats) -> Floats:
        """The expected `values`. It goes on smoothly to fractions outside [0, 1]."""
        parts = self.components(point)
        counts = parts.sum(-2)
        roots = np.sqrt(np.abs(counts) + 0.25 / (1 + np.abs(counts)))  # nearly E √(n + ¼)
        inner = parts[..., :2, 1:-1].sum(-1, keepdims=True)
        shares = inner / inner.sum(-2, keepdims=True)
        quantities = classes.rows(point[..., :-OWN])[..., len(classes.SHAPE) :]
        ln_mean, width = np.split(quantities, 2, axis=-1)
        means = np.exp(ln_mean - np.split(self.moments, 2)[0])
        mean, square = ((shares * x).sum(-2) for x in (means, means**2 * (1 + width**2)))
        return np.concatenate(
            [
                0.5 + np.sign(counts) * (roots - 0.5),
                mean,
                np.log(np.abs(square / mean**2 - 1) + _LEAST_VARIANCE),
            ],
            -1,
        )

    def slopes(self, point: Floats) -> Floats:
        """The derivative of `predict`, as (value, parameter)."""
        step = 1e-6
        values = self.predict(point + step * np.eye(point.size + 1, point.size))
        return np.asarray((values[:-1] - values[-1]).T / step)

    def shape_variance(self, shape_jets: float) -> Floats:
        """Of each value, for the classes' curves being only as true as `shape_jets` jets show."""
        cells = np.arange(self.values.size) < self.counts.size
        return np.asarray(cells * 0.25 * self.counts.sum() / shape_jets)
