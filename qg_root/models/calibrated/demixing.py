"""Weights that turn a histogram of any column into its quark and its gluon distribution."""

import numpy as np
from scipy.special import expit, logit

from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.jets import BinJets
from qg_root.models.calibrated.types import BinTagger, TrainingJets
from qg_root.models.histogram import Floats

_LEAST_OVERLAP = 0.5  # of the samples' spectra, for subtracting them


def scores(tagger: BinTagger, jets: TrainingJets) -> Floats:
    """Each jet's score, as the C++ library computes it."""
    weights = np.array([tagger.weights.get(name, 0) for name in jets.feature_names])
    trend = np.interp(jets.abs_y, tagger.rapidity_knots, tagger.rapidity_trend)
    trend += tagger.offset + tagger.weights["ln_pt"] * np.log(jets.pt)
    return np.asarray(jets.features @ weights + trend)


def _gluon_fractions(tagger: BinTagger, key: str = "value") -> Floats:
    return np.array([getattr(fraction or tagger.pooled, key) for fraction in tagger.fractions])


def p_quark(tagger: BinTagger, jets: TrainingJets, variation: str = "nominal") -> Floats:
    """With the gluon fraction at its value, or "up" or "down" at an end of its interval."""
    table, key = {
        "nominal": (tagger.llr, "value"),
        "up": (tagger.llr_up, "high"),
        "down": (tagger.llr_down, "low"),
    }[variation]
    llr = np.interp(scores(tagger, jets), tagger.knots, table)
    return np.asarray(expit(llr - logit(_gluon_fractions(tagger, key))[jets.sample]))


def class_weights(tagger: BinTagger, jets: TrainingJets) -> tuple[Floats, Floats]:
    """The quark and the gluon weight of each of the bin's `jets`, its event weight included.

    A multi-sample tagger subtracts the samples from each other, after matching their kinematics.
    That holds for any column whose class distributions the samples share, and some weights are
    negative. A one-sample tagger weights each jet by its probabilities. That holds for a column
    which says no more about flavour than the score does, such as a multiplicity or the mass; it
    understates the difference in one that does, such as the rapidity or the charge.

    The weights sum to the quarks' and the gluons' share of the total event weight.
    """
    probability, totals = p_quark(tagger, jets), np.bincount(jets.sample, jets.weight)
    weights = jets.weight * np.array([probability, 1 - probability])
    present = np.flatnonzero(totals > 0)
    if tagger.method == "multi-sample" and present.size > 1:
        by_sample = [np.flatnonzero(jets.sample == k) for k in present]
        rows, fractions = np.concatenate(by_sample), _gluon_fractions(tagger)[present]
        shares = _subtracted(BinJets.of(jets, by_sample), scores(tagger, jets)[rows], fractions)
        if shares is not None:
            weights[:] = 0
            weights[:, rows] = shares * (
                np.array([1 - fractions, fractions]) @ totals[present, None]
            )
    return weights[0], weights[1]


def _subtracted(jets: BinJets, score: Floats, fractions: Floats) -> Floats | None:
    """Solve p_k = (1 − f_k) q + f_k g for q and g by least squares. Each sums to 1."""
    spectra = jets.local_sizes() / (jets.members @ jets.weight)[:, None]
    # The spectra's harmonic mean is small wherever any sample is thin.
    factor = 1 / (1 / spectra).mean(0) / spectra[jets.sample, np.arange(score.size)]
    if weighted.mean(factor, jets.weight) < _LEAST_OVERLAP:
        return None
    matched = np.array([weighted.as_counts(jets.weight * factor * m) for m in jets.members])
    sizes = matched.sum(1)
    # Matching changes the fractions a little, and the mean score shows by how much.
    as_given = np.array([weighted.mean(score, jets.weight * m) for m in jets.members])
    per_fraction = np.polyfit(fractions, as_given, 1, w=np.sqrt(sizes))[0]
    fractions = fractions + (matched @ score / sizes - as_given) / per_fraction
    design = np.column_stack([1 - fractions, fractions])
    return np.asarray(np.linalg.pinv(design.T * sizes @ design) @ design.T @ matched)
