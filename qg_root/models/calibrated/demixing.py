"""Weights that turn a histogram of any column into its quark and its gluon distribution."""

import numpy as np

from qg_root import native
from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.jets import BinJets
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.histogram import Floats
from qg_root.native import Rows
from qg_root.schema.record import to_json
from qg_root.schema.tagger import CalibratedTagger

_LEAST_OVERLAP = 0.5  # of the samples' spectra, for subtracting them


def tags(tagger: CalibratedTagger, jets: TrainingJets) -> Rows:
    """Each jet's `score`, `llr` and `p_quark` with its variations, as a friend has them."""
    rows = np.zeros(jets.pt.size, native.core.JET)
    rows["pt"], rows["abs_y"], rows["sample"] = jets.pt, jets.abs_y, jets.sample
    return native.core.tag_calibrated(to_json(tagger), rows, jets.features)


def class_weights(tagger: CalibratedTagger, jets: TrainingJets) -> tuple[Floats, Floats]:
    """The quark and the gluon weight of each of the bin's `jets`, its event weight included.

    A multi-sample tagger subtracts the samples from each other, after matching their kinematics.
    That holds for any column whose class distributions the samples share, and some weights are
    negative. A one-sample tagger weights each jet by its probabilities. That holds for a column
    which says no more about flavour than the score does, such as a multiplicity or the mass; it
    understates the difference in one that does, such as the rapidity or the charge.

    The weights sum to the quarks' and the gluons' share of the total event weight.
    """
    found, totals = tags(tagger, jets), np.bincount(jets.sample, jets.weight)
    weights = jets.weight * np.array([found["p_quark"], 1 - found["p_quark"].astype(float)])
    present = np.flatnonzero(totals > 0)
    if tagger.method == "multi-sample" and present.size > 1:
        by_sample = [np.flatnonzero(jets.sample == k) for k in present]
        rows = np.concatenate(by_sample)
        fractions = np.array([(tagger.fractions[k] or tagger.pooled).value for k in present])
        shares = _subtracted(BinJets.of(jets, by_sample), found["score"][rows], fractions)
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
