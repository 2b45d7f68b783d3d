"""What quark and gluon jets look like in one bin: the nuisance parameters of the likelihood.

Each class has a row of quantities: the four of SHAPE, which give its distribution of radiation,
then the logarithm of each control's mean, then each control's width over its mean. A parameter
vector holds the two rows' mean, followed by the gluons' row less the quarks'.
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr

from qg_root.models.calibrated import weighted
from qg_root.models.histogram import Floats

#: ln of the radiation's centre, ln of its width over that, and two bends of a Gaussian.
SHAPE = ("level", "width", "skew", "tails")

#: Jets beyond the quarks' lowest and the gluons' highest per cent may be outliers.
OUTER_SHARE = 0.01

_SUREST = 0.005  # the curves' far tails are not known, so no likelihood ratio goes below this
_SIGNS = np.array([[-0.5], [0.5]])
_GRID = np.linspace(-4, 6, 201)
_SCORES = np.linspace(-2.5, 2.5, 26)


def rows(parameters: Floats) -> Floats:
    """From (…, parameter) to (…, quark or gluon, quantity)."""
    middle, gap = np.split(parameters[..., None, :], 2, axis=-1)
    return np.asarray(middle + _SIGNS * gap)


def from_rows(classes: Floats) -> Floats:
    return np.concatenate([classes.mean(-2), classes[..., 1, :] - classes[..., 0, :]], axis=-1)


def _bends(u: Floats) -> tuple[Floats, Floats]:
    """Hermite's second and third polynomial, damped so that they grow no faster than u."""
    damping = 1 + u * u / 9
    return (u * u - 1) / np.sqrt(damping), (u * u - 3) * u / damping


def share_below(radiation: Floats, classes: Floats) -> Floats:
    """The cumulative distributions, as (…, class, value of `radiation`)."""
    level, width, skew, tails = np.moveaxis(classes[..., : len(SHAPE), None], -2, 0)
    u = (radiation / np.exp(level) - 1) / np.exp(width)
    second, third = _bends(u)
    return np.asarray(ndtr(u - skew * second - tails * third))


def quantiles(row: Floats, levels: Floats | float) -> Floats:
    """The radiation below which lie these shares of one class."""
    radiation = np.exp(row[0]) * (1 + np.exp(row[1]) * _GRID)
    return np.asarray(
        np.interp(levels, np.maximum.accumulate(share_below(radiation, row)), radiation)
    )


def separation(parameters: Floats) -> float:
    """The distance between the classes, in their mean width. It is never taken to vanish."""
    level, width = rows(parameters)[:, :2].T
    return max(float(np.diff(np.exp(level))[0] / np.exp(level + width).mean()), 0.1)


def inner_range(classes: Floats) -> tuple[float, float]:
    quark, gluon = classes
    return float(quantiles(quark, OUTER_SHARE)), float(quantiles(gluon, 1 - OUTER_SHARE))


def fit_shape(radiation: Floats, weight: Floats) -> Floats:
    """The SHAPE of jets of one class."""
    values = weighted.quantiles(radiation, weight, ndtr(_SCORES))
    centre, width = np.median(values), values.std() / _SCORES.std()
    trust = np.exp(-(_SCORES**2) / 8)
    for _ in range(6):
        u = (values - centre) / width
        design = np.transpose([np.ones_like(u), u, *_bends(u)]) * trust[:, None]
        offset, slope, second, third = np.linalg.lstsq(design, _SCORES * trust)[0]
        centre, width = centre - offset * width / slope, width / slope
    return np.array([np.log(centre), np.log(width / centre), -second, -third])


def densities(radiation: Floats, classes: Floats) -> Floats:
    """As (class, value of `radiation`)."""
    step = 1e-3
    rise = share_below(radiation + step, classes) - share_below(radiation - step, classes)
    return np.asarray(rise.clip(0) / (2 * step))


def llr(radiation: Floats, classes: Floats) -> Floats:
    """ln L(quark)/L(gluon) along falling `radiation`, made to rise throughout."""
    quark, gluon = densities(radiation, classes) + 1e-12
    ratio = np.log((quark + _SUREST * gluon) / (gluon + _SUREST * quark))
    rising = isotonic_regression(ratio, weights=quark + gluon).x
    return np.asarray(rising + np.linspace(-0.02, 0.02, radiation.size))  # so that no jets tie
