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


def tags(tagger: CalibratedTagger, jets: TrainingJets, *, pooled: bool = False) -> Rows:
    """Each jet's `score`, `llr` and `p_quark` with its variations, as a friend has them."""
    rows = np.zeros(jets.pt.size, native.core.JET)
    rows["pt"], rows["abs_y"], rows["sample"] = jets.pt, jets.abs_y, -1 if pooled else jets.sample
    return native.core.tag_calibrated(to_json(tagger), rows, jets.features)


def class_weights(tagger: CalibratedTagger, jets: TrainingJets) -> Floats:
    """The quark and the gluon weight of each of the bin's `jets`, its event weight included.

    Where it can, it subtracts the samples from each other. Otherwise it weights each jet by its
    probabilities. That holds for an observable which says no more about flavour than the score
    does, such as a multiplicity or the mass, and not for the rapidity or the charge.

    The weights sum to the quarks' and the gluons' share of the total event weight.
    """
    if (weights := subtracted_weights(tagger, jets)) is not None:
        return weights
    p_quark = tags(tagger, jets)["p_quark"].astype(float)
    return np.asarray(jets.weight * np.array([p_quark, 1 - p_quark]))


def subtracted_weights(tagger: CalibratedTagger, jets: TrainingJets) -> Floats | None:
    """These hold for any observable whose classes the samples share. Some are negative.

    None if the samples are too alike in their fractions, or too unlike in their kinematics.
    """
    totals = np.bincount(jets.sample, jets.weight)
    present = np.flatnonzero(totals > 0)
    if tagger.method != "multi-sample" or present.size < 2:
        return None
    by_sample = [np.flatnonzero(jets.sample == k) for k in present]
    rows, weights = np.concatenate(by_sample), np.zeros((2, jets.weight.size))
    fractions = np.array([(tagger.fractions[k] or tagger.pooled).value for k in present])
    shares = _subtracted(BinJets.of(jets, by_sample), tags(tagger, jets)["score"][rows], fractions)
    if shares is None:
        return None
    weights[:, rows] = shares * (np.array([1 - fractions, fractions]) @ totals[present, None])
    return weights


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
