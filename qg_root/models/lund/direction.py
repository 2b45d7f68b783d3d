"""What the difference between samples adds to the one-sample score.

The log odds become t + x·δ. The one-sample score is close to the best already, so one Newton step
on the likelihood of `topics.origins` reaches the optimum, and with a Gaussian prior on δ

    δ = (H + C / τ²)⁻¹ u

for the likelihood's gradient u and information H, and the features' covariance C. Samples that
hardly differ thus leave the score as it was. u and H are sums over jets, so leaving out a fold, or
borrowing from another bin, is a matter of adding matrices.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qg_root.models.lund import weighted
from qg_root.models.lund.binned import FOLDS, BinJets
from qg_root.models.lund.topics import Topics, origins
from qg_root.models.lund.weighted import Floats, Indices

_PRIOR_WIDTH = 0.1  # τ: the log odds that each uncorrelated combination of features may add
# Another bin's jets count for this much, falling off as a Gaussian in ln pT of this width.
_BORROWED, _BORROWING_RANGE = 0.5, 0.7
_BLOCK_JETS = 16_384  # bounds the memory
# Keeps features that nearly repeat each other from turning rounding into a difference.
_VARIANCE_FLOOR = 1e-3


@dataclass(frozen=True)
class Evidence:
    """One bin's u and H, by fold."""

    gradient: Floats  # (folds, features)
    information: Floats  # (folds, features, features)
    covariance: Floats  # C
    mean_ln_pt: float


@dataclass(frozen=True)
class Contrast:
    """How the samples' mean features differ, as χ² above what chance gives."""

    covariance: Floats  # of the features
    along_seed: float
    elsewhere: float
    elsewhere_error: float
    seed_gap: float  # the widest gap between two samples' mean scores, in standard deviations


def contrast(jets: BinJets, weight: Floats) -> Contrast:
    sizes = np.bincount(jets.sample, weight)
    features = len(jets.names)
    sums, squares = np.zeros((len(sizes), features)), np.zeros((features, features))
    for rows, x in _blocks(jets, np.arange(len(weight))):
        sums += ((jets.sample[rows] == np.arange(len(sizes))[:, None]) * weight[rows]) @ x
        # A mean's noise goes with w², which also keeps the matrix positive.
        x *= weight[rows, None]
        squares += x.T @ x
    offsets = sums / sizes[:, None] - sums.sum(axis=0) / sizes.sum()
    covariance = squares / sizes.sum() + _VARIANCE_FLOOR * np.eye(features)
    total = sizes @ (offsets * np.linalg.solve(covariance, offsets.T).T).sum(axis=1)
    along = sizes @ (offsets @ jets.seed) ** 2 / (jets.seed @ covariance @ jets.seed)
    freedom = (len(sizes) - 1) * (features - 1)
    return Contrast(
        covariance=covariance,
        along_seed=float(along - (len(sizes) - 1)),
        elsewhere=float(total - along - freedom),
        elsewhere_error=float(np.sqrt(2 * freedom)),
        seed_gap=float(np.ptp(offsets @ jets.seed)),
    )


def gather_evidence(jets: BinJets, weight: Floats, topics: Topics, covariance: Floats) -> Evidence:
    """Expand the likelihood around `topics`, a fit to the one-sample score."""
    score = jets.score(jets.seed)
    sizes = np.bincount(jets.sample, weight).astype(float)
    size = len(jets.names) + 2
    gradient, information = np.zeros((FOLDS, size)), np.zeros((FOLDS, size, size))
    for fold in range(FOLDS):
        for rows, x in _blocks(jets, np.flatnonzero(jets.fold == fold)):
            origin, like_quark = origins(topics.curve.tilt(score[rows]), topics.gluon_like, sizes)
            surprise = like_quark - (origin * like_quark).sum(axis=1, keepdims=True)
            own = surprise[np.arange(len(rows)), jets.sample[rows]]
            design = np.column_stack([np.ones(len(rows)), score[rows], x])
            gradient[fold] += (weight[rows] * own) @ design
            design *= np.sqrt(weight[rows] ** 2 * (origin * surprise**2).sum(axis=1))[:, None]
            information[fold] += design.T @ design
    # The curve's own slope and intercept are free, so take out what they can absorb.
    total = information.sum(axis=0)
    absorbed = np.linalg.pinv(total[:2, :2]) @ total[:2, 2:]
    rest = np.vstack([-absorbed, np.eye(size - 2)])
    return Evidence(gradient @ rest, rest.T @ information @ rest, covariance, jets.mean_ln_pt)


def refine(
    jets: BinJets, slope: float, own: Evidence, every_bin: Sequence[Evidence]
) -> tuple[Floats, Floats]:
    """The direction from all jets, and each jet's score from the other folds' jets alone.

    `slope` turns the one-sample score into log odds. Both results have variance 1.
    """
    gradient, information = own.gradient.copy(), own.information.copy()
    for other in every_bin:
        if other is not own:
            distance = (other.mean_ln_pt - own.mean_ln_pt) / _BORROWING_RANGE
            gradient += _BORROWED * np.exp(-0.5 * distance**2) * other.gradient
            information += _BORROWED * np.exp(-0.5 * distance**2) * other.information

    def solve(folds: Indices) -> tuple[Floats, Floats]:
        prior = own.covariance / _PRIOR_WIDTH**2
        step = np.linalg.solve(information[folds].sum(axis=0) + prior, gradient[folds].sum(axis=0))
        step[~varies] = 0
        # The step is meant at a fixed slope, so it must not stretch the one-sample score.
        step -= jets.seed * weighted.mean(jets.score(step) * seed_score, jets.weight)
        direction = slope * jets.seed + step
        score = jets.score(direction)
        spread = weighted.deviation(score, jets.weight) or slope
        return direction / spread, score / spread

    seed_score, varies = jets.score(jets.seed), jets.x.any(axis=0)
    folds = np.arange(FOLDS)
    held_out = np.empty(len(jets.weight))
    for fold in folds:
        held_out[jets.fold == fold] = solve(folds[folds != fold])[1][jets.fold == fold]
    return solve(folds)[0], held_out


def _blocks(jets: BinJets, rows: Indices) -> Iterator[tuple[Indices, Floats]]:
    for first in range(0, len(rows), _BLOCK_JETS):
        block = rows[first : first + _BLOCK_JETS]
        yield block, jets.x[block].astype(float)
