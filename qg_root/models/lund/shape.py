"""The gluon fraction of one sample, from the shapes of its multiplicities.

The root of a multiplicity is taken to be two Gaussians of one width, d widths apart:

    p(r) = (1 - g) N(r; 0, 1) + g N(r; d, 1)

up to a shift and a scale, which the sample's mean and variance fix. g is the share of jets that
radiate like gluons. A hard splitting early in the shower makes a jet radiate like the other
class, with a probability ε of order alpha_s, so for a gluon fraction f

    g = ε_q (1 - f) + (1 - ε_g) f.

One sample cannot measure ε, which is therefore the main model uncertainty.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, ndtr, softmax, xlogy

from qg_root.models.lund import weighted
from qg_root.models.lund.interval import Estimate
from qg_root.models.lund.weighted import Floats

CONVERSION = 0.1  # ε
# (ε_q, ε_g) for the model uncertainty. A gluon that splits into two quarks radiates much as
# before, so ε_g may vanish; quarks always have a tail of hard gluon emissions.
_VARIATIONS = ((0.05, 0.1), (0.25, 0.15), (0.1, 0.0), (0.1, 0.2))

# A bare Gaussian fits g = 0 as well as g = 1, but only gluons can be one.
_SHARES = np.linspace(CONVERSION, 0.995, 180)
_SEPARATIONS = np.linspace(1.2, 3.2, 41)
# Without a prior on d, a pure sample fits as an even mixture of two classes that coincide.
_LOG_PRIOR = -0.5 * ((_SEPARATIONS - 2.0) / 0.5) ** 2
_EDGES = np.linspace(-2.5, 2.5, 21)  # in standard deviations; the outer cells are open
_WITNESS_ERROR = 0.2
_OUTLIER = 4.0  # standard deviations
# The Gaussians hold to a few per cent in a cell, and more jets than this only resolve their flaws.
_TRUSTED_JETS = 10_000
_WORST_MISFIT = 0.01  # KL divergence; simulated quark and gluon jets give about 0.002
# Some strays escape their cut. They pass for quarks, and so make the rest look like gluons.
_ERROR_PER_STRAY = 10.0


@dataclass(frozen=True)
class Multiplicities:
    roots: Floats  # (multiplicities, jets)
    witness: Floats  # its shape gives g only roughly, but never mistakes one class for the other
    shape_error: float
    strays: float  # the share of the jets that was left out for hardly radiating

    def of(self, jets: NDArray[np.bool_]) -> "Multiplicities":
        return replace(self, roots=self.roots[:, jets], witness=self.witness[jets])


@dataclass(frozen=True)
class ShapeFit:
    estimate: Estimate
    fits: bool  # if not, the estimate's uncertainty spans every fraction


def fit_shapes(multiplicities: Multiplicities, weight: Floats) -> ShapeFit:
    """The median and the reach of the posterior of g, as a gluon fraction."""
    size = weighted.effective_size(weight)
    trusted = min(size, _TRUSTED_JETS)
    divergences = np.array([_divergence(root, weight) for root in multiplicities.roots])
    curves = logsumexp(_LOG_PRIOR - trusted * divergences, axis=2)
    curves += _witness_prior(multiplicities.witness, weight, trusted)
    # The mean, not the sum: the multiplicities count much the same particles.
    lowest, share, highest = _share_quantiles(curves.mean(axis=0), [0.025, 0.5, 0.975])
    disagreement = np.std([_share_quantiles(curve, [0.5]) for curve in curves])

    value = _gluon_fraction(share)
    per_share = 1 / (1 - 2 * CONVERSION)
    stat = per_share * (highest - lowest) / 4 * np.sqrt(trusted / size)
    varied = [_gluon_fraction(share, *conversions) - value for conversions in _VARIATIONS]
    form_error = max(per_share * float(disagreement), multiplicities.shape_error)

    def model(conversion: float, posterior_reach: float) -> float:
        beyond_stat = max((per_share * posterior_reach) ** 2 - (2 * stat) ** 2, 0.0)
        return math.hypot(conversion, math.sqrt(beyond_stat), form_error)

    by_chance = len(_EDGES) / size  # twice the divergence that noise alone gives
    if divergences.min(axis=(1, 2)).mean() > _WORST_MISFIT + by_chance:
        return ShapeFit(Estimate(value, float(stat), 1.0, 1.0), fits=False)
    down, up = model(min(varied), share - lowest), model(max(varied), highest - share)
    estimate = Estimate(value, float(stat), down, up)
    return ShapeFit(estimate.widened(-_ERROR_PER_STRAY * multiplicities.strays), fits=True)


def class_separation(score: Floats, weight: Floats, gluon_fraction: float) -> float:
    """The distance between the classes' mean scores, in the sample's standard deviations."""
    share = CONVERSION + (1 - 2 * CONVERSION) * gluon_fraction
    divergence = _divergence(-score, weight)[np.abs(_SHARES - share).argmin()]
    trusted = min(weighted.effective_size(weight), _TRUSTED_JETS)
    d = softmax(_LOG_PRIOR - trusted * divergence) @ _SEPARATIONS
    return float((1 - 2 * CONVERSION) * d / np.sqrt(1 + share * (1 - share) * d**2))


def _witness_prior(witness: Floats, weight: Floats, trusted: float) -> Floats:
    """ln of the witness's own posterior of g, blurred by how far it may be off."""
    posterior = softmax(_LOG_PRIOR - trusted * _divergence(witness, weight)).sum(axis=1)
    blur = np.exp(-0.5 * ((_SHARES[:, None] - _SHARES) / _WITNESS_ERROR) ** 2)
    return np.asarray(np.log(blur @ posterior))


def _gluon_fraction(share: float, quark: float = CONVERSION, gluon: float = CONVERSION) -> float:
    return float((share - quark) / (1 - quark - gluon))


def _share_quantiles(log_posterior: Floats, levels: list[float]) -> Floats:
    posterior = softmax(log_posterior)
    return np.asarray(np.interp(levels, np.cumsum(posterior) - posterior / 2, _SHARES))


def _divergence(values: Floats, weight: Floats) -> Floats:
    """KL(data, model) on the grid of (g, d)."""
    for _ in range(2):  # the second pass is free of the outliers' pull
        spread = weighted.deviation(values, weight) or 1.0
        values = np.clip((values - weighted.mean(values, weight)) / spread, -_OUTLIER, _OUTLIER)
    cells = np.bincount(np.searchsorted(_EDGES, values), weight, len(_EDGES) + 1).clip(0)
    cells = cells / cells.sum()
    return np.asarray(xlogy(cells, cells).sum() - _log_templates() @ cells)


@cache
def _log_templates() -> Floats:
    """ln of each cell's probability, for a model of mean 0 and variance 1: (g, d, cell)."""
    g, d = _SHARES[:, None, None], _SEPARATIONS[None, :, None]
    edges = g * d + _EDGES * np.sqrt(1 + g * (1 - g) * d**2)
    below = (1 - g) * ndtr(edges) + g * ndtr(edges - d)
    return np.asarray(np.log(np.diff(below, prepend=0, append=1)))
