"""Weights that turn a histogram of any column into its quark and its gluon distribution."""

import numpy as np
from scipy.special import expit, logit

from qg_root.models.lund import weighted
from qg_root.models.lund.matching import match_kinematics
from qg_root.models.lund.types import LundTagger, TrainingJets
from qg_root.models.lund.weighted import Floats, Indices

# Subtracting samples whose fractions are nearer than this multiplies the noise too much.
_LEAST_FRACTION_GAP = 0.05


def class_weights(tagger: LundTagger, jets: TrainingJets) -> tuple[Floats, Floats]:
    """The quark and the gluon weight of each of the bin's `jets`, its event weight included.

    A multi-sample tagger subtracts the samples from each other, after matching their kinematics.
    That holds for any column whose class distributions the samples share, and some weights are
    negative. A one-sample tagger weights each jet by its probabilities. That holds for a column
    which says no more about flavour than the score does, such as a multiplicity or the mass; it
    understates the difference in one that does, such as the rapidity or the charge.

    The weights sum to the quarks' and the gluons' share of the total event weight. Jets of a
    sample that has no fraction in this bin get none.
    """
    quark, gluon = np.zeros(len(jets.weight)), np.zeros(len(jets.weight))
    known = {
        k: fraction.value
        for k, fraction in enumerate(tagger.fractions)
        if fraction is not None and jets.weight[jets.sample == k].sum() > 0
    }
    rows = np.flatnonzero(np.isin(jets.sample, list(known)))
    if not known:
        return quark, gluon
    sample = np.searchsorted(list(known), jets.sample[rows])
    fractions, weight = np.array(list(known.values())), jets.weight[rows]
    score = scores(tagger, jets)[rows]

    if tagger.method == "multi-sample" and np.ptp(fractions) >= _LEAST_FRACTION_GAP:
        counts = weighted.as_counts(weight, sample)
        matched = match_kinematics(np.log(jets.pt[rows]), jets.abs_y[rows], counts, sample).weight
        quarks, gluons = _subtracted(score, counts, matched, sample, fractions)
        gluon_total = np.bincount(sample, weight) @ fractions
        quark[rows], gluon[rows] = quarks * (weight.sum() - gluon_total), gluons * gluon_total
    else:
        p_quark = expit(np.interp(score, tagger.knots, tagger.llr) - logit(fractions)[sample])
        quark[rows], gluon[rows] = weight * p_quark, weight * (1 - p_quark)
    return quark, gluon


def scores(tagger: LundTagger, jets: TrainingJets) -> Floats:
    """Each jet's score, as the C++ library computes it."""
    score = np.full(len(jets.pt), tagger.offset)
    for name, weight in tagger.weights.items():
        column = (
            np.log(jets.pt) if name == "ln_pt" else jets.features[:, jets.feature_names.index(name)]
        )
        score += weight * column.astype(float)
    return score


def _subtracted(
    score: Floats, counts: Floats, matched: Floats, sample: Indices, fractions: Floats
) -> tuple[Floats, Floats]:
    """Solve p_k = (1 - f_k) q + f_k g for q and g by least squares. Each sums to 1."""
    sizes = np.bincount(sample, matched)
    # Matching changes the fractions a little, and the mean score shows by how much.
    as_given = weighted.sample_means(score, counts, sample)
    per_fraction = np.polyfit(fractions, as_given, 1, w=np.sqrt(sizes))[0]
    if per_fraction < 0:
        fractions = (
            fractions + (weighted.sample_means(score, matched, sample) - as_given) / per_fraction
        )
    design = np.column_stack([1 - fractions, fractions])
    quarks, gluons = np.linalg.pinv(design.T * sizes @ design) @ design.T
    return matched * quarks[sample], matched * gluons[sample]
