"""The covariance that one source of uncertainty gives the gluon fractions.

A job may have thousands of fractions, so a source keeps the shifts that it causes and no matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats


@dataclass(frozen=True)
class Source:
    """Independent variations, each of which moves the fractions of one group together.

    >>> Source.shared(np.array([[0.1], [-0.2]])).matrix
    array([[ 0.01, -0.02],
           [-0.02,  0.04]])
    """

    shifts: Floats  # (fraction, variation), at one standard deviation
    group: Indices  # of each fraction
    correlation: Floats  # of a variation between two groups
    #: The gain and the design of each later constraint, which took back a part of the shifts.
    constraints: tuple[tuple[Floats, csr_array], ...] = ()

    @classmethod
    def shared(cls, shifts: Floats) -> Self:
        """With all fractions in one group."""
        return cls(shifts, np.zeros(len(shifts), np.intp), np.ones((1, 1)))

    @classmethod
    def apart(cls, blocks: Sequence[Floats]) -> Self:
        """Given the covariance within each of some independent groups."""
        sizes = [len(block) for block in blocks]
        roots = [
            np.pad(axes * np.sqrt(variances.clip(0)), [(0, 0), (0, max(sizes) - len(axes))])
            for variances, axes in map(np.linalg.eigh, blocks)
        ]
        return cls(np.vstack(roots), np.repeat(np.arange(len(sizes)), sizes), np.eye(len(sizes)))

    def constrained(self, gain: Floats, design: csr_array) -> Self:
        return replace(self, constraints=(*self.constraints, (gain, design)))

    def variance(self, weights: Floats) -> float:
        """Of `weights @ fractions`."""
        for gain, design in reversed(self.constraints):
            used = np.flatnonzero(weights)
            weights = weights - weights[used] @ gain[used] @ design
        used, shape = np.flatnonzero(weights), (len(self.correlation), weights.size)
        by_group = csr_array((weights[used], (self.group[used], used)), shape) @ self.shifts
        return float(np.vdot(by_group, self.correlation @ by_group))

    @property
    def matrix(self) -> Floats:
        found = self.shifts @ self.shifts.T
        for group, correlation in enumerate(self.correlation):
            found[self.group == group] *= correlation[self.group]
        for gain, design in self.constraints:
            found -= gain @ (design @ found)
            found -= (design @ found.T).T @ gain.T
        return found
