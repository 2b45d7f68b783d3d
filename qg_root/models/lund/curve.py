"""The likelihood ratio as a function of the score."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from qg_root.models.lund import weighted
from qg_root.models.lund.interval import PUREST
from qg_root.models.lund.weighted import Floats

#: The share of each class that no score tells from the other, of order alpha_s / pi.
IMPOSTORS = 0.05

_GRID_POINTS = 201


@dataclass(frozen=True)
class Curve:
    """Jets are quark-like or gluon-like, with log odds t = slope * score + intercept.

    A share ε_q of the quarks is gluon-like, and ε_g of the gluons quark-like, so the ratio
    levels off at both ends:

        L(quark) / L(gluon) = ((1 - ε_q) exp(t) + ε_q) / (ε_g exp(t) + 1 - ε_g)
    """

    slope: float
    intercept: float
    quark_impostors: float = IMPOSTORS
    gluon_impostors: float = IMPOSTORS

    def tilt(self, score: Floats) -> Floats:
        return self.slope * score + self.intercept

    def llr(self, score: Floats) -> Floats:
        like_quark = expit(self.tilt(score))
        quark = (1 - self.quark_impostors) * like_quark + self.quark_impostors * (1 - like_quark)
        gluon = self.gluon_impostors * like_quark + (1 - self.gluon_impostors) * (1 - like_quark)
        return np.asarray(np.log(quark / gluon))

    def p_quark(self, score: Floats, gluon_fraction: float) -> Floats:
        return np.asarray(expit(self.llr(score) - logit(gluon_fraction)))


@dataclass(frozen=True)
class Spectrum:
    """The distribution of the score in a mixture, on an even grid."""

    score: Floats
    share: Floats  # sums to 1

    @classmethod
    def of(cls, score: Floats, weight: Floats, points: int = _GRID_POINTS) -> "Spectrum":
        """Each jet is shared between the two nearest points, which keeps the mean."""
        low, high = weighted.quantiles(score, np.abs(weight), [0.0005, 0.9995])
        grid = np.linspace(low, max(high, low + 1), points)
        position = np.interp(score, grid, np.arange(points))
        left = np.minimum(position.astype(np.intp), points - 2)
        to_right = weight * (position - left)
        share = np.bincount(left, weight - to_right, points) + np.bincount(
            left + 1, to_right, points
        )
        return cls(grid, share.clip(0) / share.clip(0).sum())

    def classes(self, curve: Curve, gluon_fraction: float) -> tuple[Floats, Floats]:
        """The quarks' and the gluons' distributions, each summing to 1."""
        p_quark = curve.p_quark(self.score, gluon_fraction)
        quarks, gluons = self.share * p_quark, self.share * (1 - p_quark)
        return quarks / quarks.sum(), gluons / gluons.sum()

    def normalised(self, curve: Curve, gluon_fraction: float) -> Curve:
        """The curve moved along the score until the mean of P(gluon) is the gluon fraction."""

        def excess(intercept: float) -> float:
            p_quark = replace(curve, intercept=intercept).p_quark(self.score, gluon_fraction)
            return float(self.share @ p_quark) - (1 - gluon_fraction)

        reach = 20 + curve.slope * np.abs(self.score).max()
        return replace(curve, intercept=brentq(excess, -reach, reach))

    def curve_for(self, gluon_fraction: float, separation: float) -> Curve:
        """The normalised curve that puts the classes' mean scores `separation` apart."""

        def with_slope(slope: float) -> Curve:
            return self.normalised(Curve(slope, 0.0), gluon_fraction)

        def excess(slope: float) -> float:
            quarks, gluons = self.classes(with_slope(slope), gluon_fraction)
            return float((quarks - gluons) @ self.score) - separation

        shallowest, steepest = 0.5, 6.0  # for a score of variance 1
        if excess(shallowest) >= 0:
            return with_slope(shallowest)
        if excess(steepest) <= 0:
            return with_slope(steepest)
        return with_slope(brentq(excess, shallowest, steepest, xtol=1e-9))


def mixed(gluon_fraction: float) -> float:
    """The nearest fraction that leaves both classes some jets."""
    return min(max(gluon_fraction, PUREST), 1 - PUREST)
