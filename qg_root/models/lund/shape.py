"""The gluon fraction of one sample, from the shape of its multiplicities.

The sum of the multiplicities' roots is fitted as two Gaussians, which gives the share g of jets
that radiate like gluons. A hard splitting early in the shower makes a jet radiate like the other
class, with a probability ε of order alpha_s, so for a gluon fraction f

    g = ε_q (1 - f) + (1 - ε_g) f.

One sample cannot measure ε, which is therefore the main model uncertainty.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from qg_root.models.lund import weighted
from qg_root.models.lund.curve import IMPOSTORS
from qg_root.models.lund.gaussians import EDGES, SHARES, profile_shares
from qg_root.models.lund.interval import Estimate
from qg_root.models.lund.weighted import Floats

# (ε_q, ε_g). A hard gluon makes a quark jet much busier, whereas a gluon that splits into two
# quarks radiates much as before: ε_q is the larger, and ε_g may vanish.
_CONVERSIONS = (0.15, 0.1)
_VARIATIONS = ((0.05, 0.1), (0.25, 0.15), (0.15, 0.0), (0.15, 0.2))
_UNCONVERTED = 1 - sum(_CONVERSIONS)

_WITNESS_ERROR = 0.2
# The Gaussians hold to a few per cent in a cell, and more jets than this only resolve their flaws.
_TRUSTED_JETS = 10_000
_WORST_MISFIT = 0.01  # KL divergence; simulated quark and gluon jets give about 0.002
# Outliers that lie nearer than the fit assumes pass for ordinary jets.
_ERROR_PER_STRAY, _ERROR_PER_BUSY_JET = 5.0, 3.0
_NOTABLE_OUTLIERS = 0.01
_USUAL_D, _UNRESOLVED_D = 2.0, 1.51
# In ln odds. It is high because two shapes of the same jets add to it, and neither is exact.
_CONVINCING = 15.0
_ERROR_PER_HAZE, _NOTABLE_HAZE = 0.7, 0.2

_MISFIT = (
    "The multiplicities do not look like those of quark and gluon jets alone. "
    "Remove leptons, photons, pile-up jets and boosted decays, or use narrower bins."
)
_STRAYS = (
    "Over 1% of a sample's jets hardly radiate, and its fraction leaves them out. They may be "
    "photons, electrons or taus, which are tagged as quarks: remove them with a selection."
)
_BUSY = (
    "Over 1% of a sample's jets are too busy for gluon jets, and its fraction leaves them out. "
    "They may hold boosted decays or pile-up, and are tagged as gluons: remove them with a "
    "selection."
)
_HAZY = (
    "Soft particles at wide angles blur the shower, as they do under pile-up or at low pT, so a "
    "sample's own shapes give its fraction only roughly. Suppress pile-up, or add a sample."
)
_COARSE = (
    "The constituents are too coarse to resolve the jets' cores, as calorimeter cells are. Gluon "
    "jets then lose the most, so a sample's own shapes give only a lower bound on its fraction."
)


@dataclass(frozen=True)
class Multiplicities:
    roots: Floats  # (multiplicities, jets), each of variance 1 in the bin
    witness: Floats  # its shape gives g only roughly, but never mistakes one class for the other
    shape_error: float
    coarse: bool
    haze: float

    def of(self, jets: NDArray[np.bool_]) -> "Multiplicities":
        return replace(self, roots=self.roots[:, jets], witness=self.witness[jets])


@dataclass(frozen=True)
class ShapeFit:
    estimate: Estimate
    fits: bool  # if not, the estimate's uncertainty spans every fraction
    ordinary: Floats  # each jet's probability of being no outlier
    notes: list[str]


def fit_shapes(multiplicities: Multiplicities, weight: Floats) -> ShapeFit:
    """The median and the reach of the posterior of g, as a gluon fraction."""
    size = weighted.effective_size(weight)
    trusted = min(size, _TRUSTED_JETS)
    witness = profile_shares(multiplicities.witness, weight, trusted).log_posterior
    prior = _blurred(witness)
    # The sum averages out what is peculiar to each multiplicity, and so is nearer to Gaussian.
    total = profile_shares(multiplicities.roots.sum(axis=0), weight, trusted)
    posterior = softmax(total.log_posterior + prior)
    lowest, share, highest = _share_quantiles(posterior, [0.025, 0.5, 0.975])
    value = _gluon_fraction(share, *_CONVERSIONS)
    stat = float(highest - lowest) / 4 / _UNCONVERTED * math.sqrt(trusted / size)
    by_chance = len(EDGES) / size  # twice the divergence that noise alone gives
    if total.divergence.min() > _WORST_MISFIT + by_chance:
        return ShapeFit(Estimate(value, stat, 1.0, 1.0), False, np.ones(len(weight)), [_MISFIT])

    d = float(posterior @ total.d)
    # The skew that gives g goes with d³, and any skew within the classes does not.
    form_error = max(
        _disagreement(multiplicities.roots, weight, trusted, prior),
        multiplicities.shape_error * max(_USUAL_D / d, 1.0) ** 3,
    )
    varied = [_gluon_fraction(share, *conversions) - value for conversions in _VARIATIONS]
    strays, busy = posterior @ total.outliers
    outlier_error = _ERROR_PER_STRAY * strays + _ERROR_PER_BUSY_JET * busy
    haze_error = _ERROR_PER_HAZE * multiplicities.haze

    def model(conversion: float, posterior_reach: float) -> float:
        beyond_stat = math.sqrt(max((posterior_reach / _UNCONVERTED) ** 2 - (2 * stat) ** 2, 0.0))
        return math.hypot(conversion, beyond_stat, form_error, outlier_error, haze_error)

    down, up = model(min(varied), share - lowest), model(max(varied), highest - share)
    # One class that is not quite Gaussian can pass for two that overlap.
    if d < _UNRESOLVED_D and value < 0.5:
        down = max(down, value)
    if _against_pure_gluons(total.log_posterior + witness) < _CONVINCING:
        up = max(up, 1 - value)
    caveats = {
        _STRAYS: strays > _NOTABLE_OUTLIERS + 20 / size,
        _BUSY: busy > _NOTABLE_OUTLIERS + 20 / size,
        _HAZY: multiplicities.haze > _NOTABLE_HAZE,
        _COARSE: multiplicities.coarse,
    }
    return ShapeFit(
        estimate=Estimate(value, stat, down, 1.0 if multiplicities.coarse else up),
        fits=True,
        ordinary=(posterior @ total.ordinary)[total.cell],
        notes=[note for note, applies in caveats.items() if applies],
    )


def class_separation(score: Floats, weight: Floats, gluon_fraction: float) -> float:
    """The distance between the classes' mean scores."""
    share = _CONVERSIONS[0] + _UNCONVERTED * gluon_fraction
    profile = profile_shares(-score, weight, min(weighted.effective_size(weight), _TRUSTED_JETS))
    # The score confuses fewer jets than a count of particles, and more than the best tagger.
    unconverted = (_UNCONVERTED + 1 - 2 * IMPOSTORS) / 2
    return unconverted * float(np.interp(share, SHARES, profile.d * profile.width))


def _disagreement(roots: Floats, weight: Floats, trusted: float, prior: Floats) -> float:
    """The spread of the fractions that the multiplicities give one by one, bar the furthest."""
    posteriors = [softmax(profile_shares(r, weight, trusted).log_posterior + prior) for r in roots]
    shares = np.concatenate([_share_quantiles(posterior, [0.5]) for posterior in posteriors])
    distances = np.sort(np.abs(shares - np.median(shares)))[:-1]
    return float(np.sqrt(np.mean(distances**2))) / _UNCONVERTED


def _against_pure_gluons(log_posterior: Floats) -> float:
    """ln of the odds on the best g, against the best that gluons alone can have."""
    return float(log_posterior.max() - log_posterior[1 - _CONVERSIONS[1] <= SHARES].max())


def _blurred(witness: Floats) -> Floats:
    """ln of the witness's posterior of g, blurred by how far it may be off."""
    blur = np.exp(-0.5 * ((SHARES[:, None] - SHARES) / _WITNESS_ERROR) ** 2)
    return np.asarray(np.log(blur @ softmax(witness)))


def _gluon_fraction(share: float, quark: float, gluon: float) -> float:
    return float((share - quark) / (1 - quark - gluon))


def _share_quantiles(posterior: Floats, levels: list[float]) -> Floats:
    return np.asarray(np.interp(levels, np.cumsum(posterior) - posterior / 2, SHARES))
