"""The matrix method in one bin: from samples of data to the densities of quarks and of gluons.

Each sample is its simulation, plus a correction to the quarks' density and one to the gluons'.
The samples share those two corrections, in proportion to their fractions. Classes that differ
between samples are thereby corrected for as the simulation has them.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats, Histogram, ratio
from qg_root.models.validation import GLUON, QUARKS, UNMATCHED

_CLASSES = np.zeros((3, UNMATCHED + 1))  # from flavours to quarks, gluons and unmatched jets
_CLASSES[0, QUARKS] = _CLASSES[1, GLUON] = _CLASSES[2, UNMATCHED] = 1


def density(counts: Floats) -> Floats:
    return ratio(counts, counts.sum(-1, keepdims=True))


@dataclass(frozen=True)
class Counts:
    """One bin's jets in the tagger's cells, each sample scaled to its effective number of jets."""

    data: Histogram  # (sample, cell)
    matched: Histogram  # (sample, flavour, cell): the simulation at the data's kinematics
    given: Floats  # the same as it was simulated

    def __getitem__(self, samples: Indices) -> Self:
        return type(self)(self.data[samples], self.matched[samples], self.given[samples])


@dataclass(frozen=True)
class Solution:
    """Each has any leading axes, and then those that are named."""

    data: Floats  # (quark or gluon, cell): densities, at the simulation's kinematics
    simulation: Floats  # the same
    gluons: Floats  # (sample): among the jets that match a parton
    parts: Floats  # (sample, quark or gluon or unmatched, cell): the simulated density, in parts
    design: Floats  # (sample, quark or gluon): the share of each correction
    residuals: Floats  # (sample, cell)


@dataclass(frozen=True)
class Matrix:
    """The counts, and what is assumed of the data. Other values give the uncertainties."""

    counts: Counts
    gluons: Floats  # each sample's fraction; NaN for that of the simulation
    gluon_shifts: Floats | float = 0
    dependence: float = 1  # how much of the simulated differences between samples the data have
    unmatched: float = 1  # factors on the simulated share of unmatched jets
    heavy: float = 1  # and of c and b jets

    def but(self, **changes: Floats | float) -> Self:
        return replace(self, **changes)  # type: ignore[arg-type]

    @cached_property
    def sizes(self) -> Floats:
        """Of each sample: the jets that would be as precise as its data less its simulation."""
        return np.asarray(
            1 / (1 / self.counts.data.sum_w.sum(-1) + 1 / self.counts.given.sum((1, 2)))
        )

    @cached_property
    def unmatched_gluons(self) -> float:
        """Where unmatched jets lie from quarks, 0, to gluons, 1. They share those corrections."""
        quarks, gluons, unmatched = density(_CLASSES @ self.counts.matched.sum_w.sum(0)).cumsum(-1)
        gap = gluons - quarks
        return float(np.clip(ratio((unmatched - quarks) @ gap, gap @ gap), 0, 1))

    def _classes(self, by_flavour: Floats) -> Floats:
        factors = np.array([1, self.heavy, self.heavy, 1, self.unmatched])[:, None]
        found = _CLASSES @ (by_flavour * factors)
        quarks = by_flavour[..., QUARKS, :].sum((-2, -1))
        found[..., 0, :] = density(found[..., 0, :]) * quarks[..., None]
        return np.asarray(found)

    def solve(
        self, data_change: Floats | float = 0, simulation_change: Floats | float = 0
    ) -> Solution:
        """For counts that are changed by so much. The changes may have leading axes."""
        matched = self.counts.matched.sum_w
        classes = self._classes(matched + simulation_change)
        given = self.counts.given + simulation_change * ratio(self.counts.given, matched)
        simulation = density(self._classes(given).sum(-3)[..., :2, :])

        totals, common = classes.sum(-1), density(classes.sum(-3, keepdims=True))
        own = np.where(totals[..., None] > 0, density(classes), common)
        shapes = common + np.array([[self.dependence], [self.dependence], [1]]) * (own - common)
        simulated = ratio(totals[..., 1], totals[..., :2].sum(-1))
        gluons = np.where(np.isnan(self.gluons), simulated, self.gluons) + self.gluon_shifts
        rest = density(totals)[..., 2]
        shares = np.stack([(1 - rest) * (1 - gluons), (1 - rest) * gluons, rest], -1)
        parts = shares[..., None] * shapes

        design = shares[..., :2] + rest[..., None] * [
            1 - self.unmatched_gluons,
            self.unmatched_gluons,
        ]
        misses = density(self.counts.data.sum_w + data_change) - parts.sum(-2)
        weighed = design.swapaxes(-1, -2) * self.sizes
        corrections = np.linalg.pinv(weighed @ design) @ weighed @ misses
        data, simulation = np.broadcast_arrays(simulation + corrections, simulation)
        return Solution(data, simulation, gluons, parts, design, misses - design @ corrections)
