"""The gluon fractions of several samples that share their quark and gluon distributions.

With a share g_k of gluon-like jets in sample k and the curve's log odds t, a jet of a given score
comes from sample k with the probability

    P(k | score) ∝ N_k ((1 - g_k) exp(t) + g_k),    g_k = ε_q (1 - f_k) + (1 - ε_g) f_k.

No form is assumed for the score's distribution. The levels that P reaches at the two ends give
g_k, as the anchors of jet topics do, but from all jets and not the tails alone. The samples cannot
tell ε from f_k; a prior on ε and each sample's own shape fit settle that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit, xlogy

from qg_root.models.lund import weighted
from qg_root.models.lund.curve import IMPOSTORS, Curve
from qg_root.models.lund.interval import Estimate
from qg_root.models.lund.weighted import Floats, Indices

_CELLS = 40
_IMPOSTORS_ERROR = 0.06
_IMPOSTORS_RANGE = (0.005, 0.3)
_LN_SLOPE_ERROR = 0.3  # around the one-sample slope; matters only where the samples say little
# Classes are alike in two samples only to a per cent or so, and more jets would resolve that.
_TRUSTED_JETS = 50_000


@dataclass(frozen=True)
class Topics:
    curve: Curve
    fractions: Floats  # by sample
    stat_covariance: Floats
    model_covariance: Floats
    tension: float  # the shape fit that lies furthest off, in its standard deviations

    def estimate(self, shares: Floats) -> Estimate:
        """The fraction of a blend of the samples."""
        model = 2 * float(np.sqrt(shares @ self.model_covariance @ shares))
        stat = float(np.sqrt(shares @ self.stat_covariance @ shares))
        return Estimate(float(shares @ self.fractions), stat, model, model)

    @property
    def gluon_like(self) -> Floats:
        return _gluon_like(self.fractions, self.curve)


def fit_topics(
    score: Floats, weight: Floats, sample: Indices, shapes: Sequence[Estimate], start: Curve
) -> Topics:
    """`weight` is as counts, and `shapes` holds each sample's own estimate."""
    centres, counts = _histograms(score, weight, sample)
    tempering = min(1.0, _TRUSTED_JETS / counts.sum())
    counts = counts * tempering
    sizes, totals = counts.sum(axis=0), counts.sum(axis=1, keepdims=True)

    shape_values = np.clip([shape.value for shape in shapes], 0, 1)
    # An interval reaches two deviations to each side.
    down, up = np.transpose([shape.reach for shape in shapes]) / 2

    def shape_errors(fractions: Floats) -> Floats:
        return np.asarray(np.where(fractions < shape_values, down, up))

    def residuals(parameters: Floats) -> Floats:
        curve, fractions = Curve(*parameters[:4]), parameters[4:]
        origin, _ = origins(curve.tilt(centres), _gluon_like(fractions, curve), sizes)
        expected = totals * origin
        deviance = 2 * (xlogy(counts, counts / expected) + expected - counts)
        return np.concatenate(
            [
                (np.sign(counts - expected) * np.sqrt(np.abs(deviance))).ravel(),
                [np.log(curve.slope / start.slope) / _LN_SLOPE_ERROR],
                (parameters[2:4] - IMPOSTORS) / _IMPOSTORS_ERROR,
                (fractions - shape_values) / shape_errors(fractions),
            ]
        )

    limits = [(0.1, 20.0), (-30.0, 30.0), *[_IMPOSTORS_RANGE] * 2, *[(0.0, 1.0)] * len(shapes)]
    lower, upper = np.transpose(limits)
    first = np.r_[start.slope, start.intercept, IMPOSTORS, IMPOSTORS, shape_values]
    fit = least_squares(residuals, first.clip(lower, upper), bounds=(lower, upper))

    # response[k, i] is how far fraction k moves when residual i moves by one deviation.
    response = np.linalg.pinv(fit.jac)[4:]
    statistical = np.zeros(len(fit.fun))
    statistical[: counts.size] = tempering
    statistical[-len(shapes) :] = ([s.stat for s in shapes] / shape_errors(fit.x[4:])) ** 2
    # The samples' shape fits share their assumptions, and so can also err together.
    together = (response * np.sqrt((1 - statistical).clip(0)))[:, -len(shapes) :].sum(axis=1)
    return Topics(
        curve=Curve(*fit.x[:4].tolist()),
        fractions=fit.x[4:],
        stat_covariance=(response * statistical) @ response.T,
        model_covariance=(response * (1 - statistical)) @ response.T + np.outer(together, together),
        tension=float(np.abs(fit.fun[-len(shapes) :]).max()),
    )


def origins(tilt: Floats, gluon_like: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """P(sample | t) and P(quark-like | t, sample), each of shape (jets, samples)."""
    odds = expit(tilt.clip(-30, 30))[:, None]
    like_quark = (1 - gluon_like) * odds
    density = like_quark + gluon_like * (1 - odds)
    return sizes * density / (density @ sizes)[:, None], like_quark / density


def _gluon_like(fractions: Floats, curve: Curve) -> Floats:
    return curve.quark_impostors * (1 - fractions) + (1 - curve.gluon_impostors) * fractions


def _histograms(score: Floats, weight: Floats, sample: Indices) -> tuple[Floats, Floats]:
    """The mean score in cells of equal weight, and the counts by (cell, sample)."""
    size = np.abs(weight)
    cell = np.searchsorted(weighted.quantiles(score, size, np.arange(1, _CELLS) / _CELLS), score)
    samples = sample.max() + 1
    counts = np.bincount(cell * samples + sample, weight, _CELLS * samples)
    table = counts.reshape(_CELLS, samples).clip(0)
    filled = table.any(axis=1)
    centres = (
        np.bincount(cell, size * score, _CELLS)[filled] / np.bincount(cell, size, _CELLS)[filled]
    )
    return centres, table[filled]
