"""The likelihood of one bin's samples, and its maximum. docs/tagger.md writes it out.

Each sample's classes are the common ones plus a difference of its own. The differences are
integrated out, around where the last round put them, so the cost grows only as the samples do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import block_diag, solve_triangular
from scipy.optimize import least_squares

from qg_root.models.calibrated.observed import OWN, Observed
from qg_root.models.calibrated.prior import Prior
from qg_root.models.histogram import Floats

# The prior of a sample's own parameters is so wide that it only keeps them finite.
_OWN_MEAN, _OWN_WIDTH = np.array([0.5, 0, 0]), np.array([2, 0.2, 0.2])


def whitener(covariance: Floats) -> Floats:
    """The matrix that turns variables of this covariance into independent ones of width 1."""
    factor = np.linalg.cholesky(covariance)
    return np.asarray(solve_triangular(factor, np.eye(len(factor)), lower=True))


@dataclass(frozen=True)
class Likelihood:
    """Its unknowns are the common parameters of the classes, then each sample's OWN."""

    samples: Sequence[Observed]
    prior: Prior
    shape_jets: float
    difference: float  # κ: the share of the prior's width by which each sample goes its own way
    points: Floats  # (sample, its classes' parameters and then its OWN): the best known so far
    common: Floats
    converged: bool = False

    @cached_property
    def slopes(self) -> list[Floats]:
        return [own.slopes(point) for own, point in zip(self.samples, self.points, strict=True)]

    @cached_property
    def apart(self) -> Floats:
        """The covariance of a sample's classes around the common ones."""
        return self.difference**2 * self.prior.covariance + self.prior.process

    @cached_property
    def whiteners(self) -> list[Floats]:
        """Of each sample's values, and last of the priors."""
        found = []
        for own, slopes in zip(self.samples, self.slopes, strict=True):
            by_class = slopes[:, :-OWN]
            noise = own.covariance + np.diag(own.shape_variance(self.shape_jets))
            found.append(whitener(noise + by_class @ self.apart @ by_class.T))
        priors = whitener((1 - self.difference**2) * self.prior.covariance)
        return [*found, block_diag(priors, np.diag(1 / np.tile(_OWN_WIDTH, len(self.samples))))]

    @property
    def unknowns(self) -> Floats:
        return np.append(self.common, self.points[:, -OWN:])

    @property
    def fractions(self) -> slice:
        """Where the gluon fractions are among the unknowns."""
        return slice(self.common.size, None, OWN)

    def _points(self, unknowns: Floats) -> Floats:
        common, own = np.split(unknowns, [self.common.size])
        return np.hstack([self.points[:, :-OWN] + common - self.common, own.reshape(-1, OWN)])

    def residuals(self, unknowns: Floats) -> list[Floats]:
        """Their squares sum to −2 ln L, but for a constant."""
        offsets = self.points[:, :-OWN] - self.common
        misses = [
            own.predict(point) - slopes[:, :-OWN] @ offset - own.values
            for own, point, slopes, offset in zip(
                self.samples, self._points(unknowns), self.slopes, offsets, strict=True
            )
        ]
        misses.append(unknowns - np.append(self.prior.mean, np.tile(_OWN_MEAN, len(self.samples))))
        return [white @ miss for white, miss in zip(self.whiteners, misses, strict=True)]

    def jacobian(self, unknowns: Floats) -> Floats:
        slopes, points = self.slopes, self._points(unknowns)
        if not np.array_equal(unknowns, self.unknowns):
            slopes = [own.slopes(point) for own, point in zip(self.samples, points, strict=True)]
        slopes = [white @ block for white, block in zip(self.whiteners, slopes, strict=False)]
        own = block_diag(*(block[:, -OWN:] for block in slopes))
        data = np.hstack([np.vstack([block[:, :-OWN] for block in slopes]), own])
        return np.vstack([data, self.whiteners[-1]])

    def maximised(self, fractions: Floats | None = None) -> Self:
        """At its maximum, or at the best point that has these gluon fractions."""
        unknowns, free = self.unknowns, np.ones(self.unknowns.size, bool)
        if fractions is not None:
            unknowns[self.fractions], free[self.fractions] = fractions, False

        def filled(values: Floats) -> Floats:
            unknowns[free] = values
            return unknowns

        found = least_squares(
            lambda values: np.concatenate(self.residuals(filled(values))),
            unknowns[free],
            lambda values: self.jacobian(filled(values))[:, free],
            method="lm",
            x_scale="jac",
            ftol=1e-3,
            max_nfev=50,
        )
        unknowns = filled(found.x)
        points, common = self._points(unknowns), unknowns[: self.common.size]
        pulls = zip(self.slopes, self.whiteners, self.residuals(unknowns), strict=False)
        gradients = np.array([slopes[:, :-OWN].T @ white.T @ r for slopes, white, r in pulls])
        points[:, :-OWN] = common - gradients @ self.apart
        return replace(self, points=points, common=common, converged=found.success)

    @cached_property
    def covariance(self) -> Floats:
        """Of the unknowns, in Laplace's approximation."""
        jacobian = self.jacobian(self.unknowns)
        return np.asarray(np.linalg.inv(jacobian.T @ jacobian))

    @property
    def ln_evidence(self) -> float:
        """With all unknowns integrated out, but for a constant."""
        residuals = np.concatenate(self.residuals(self.unknowns))
        gradient = self.jacobian(self.unknowns).T @ residuals
        least = residuals @ residuals - gradient @ self.covariance @ gradient
        volume = sum(np.log(white.diagonal()).sum() for white in self.whiteners)
        return float(volume + (np.linalg.slogdet(self.covariance)[1] - least) / 2)

    @property
    def tension(self) -> tuple[float, float]:
        """The prior's χ², and the number of directions in which the data test the prior."""
        size = self.common.size
        white, pulls = self.whiteners[-1][:size, :size], self.residuals(self.unknowns)[-1][:size]
        return float(pulls @ pulls), size - np.trace(
            white @ self.covariance[:size, :size] @ white.T
        )

    @cached_property
    def responses(self) -> list[Floats]:
        """For each sample: how the fitted unknowns move with its values, as (unknown, value)."""
        gain = self.covariance @ self.jacobian(self.unknowns).T
        blocks = np.split(gain, np.cumsum([own.values.size for own in self.samples]), axis=1)
        return [block @ white for block, white in zip(blocks[:-1], self.whiteners, strict=False)]
