"""The tagger of a bin whose samples differ in their gluon fractions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qg_root.models.lund import weighted
from qg_root.models.lund.binned import BinJets
from qg_root.models.lund.calibration import Solution
from qg_root.models.lund.curve import Spectrum, mixed
from qg_root.models.lund.direction import Evidence, contrast, gather_evidence, refine
from qg_root.models.lund.interval import Estimate
from qg_root.models.lund.matching import match_kinematics
from qg_root.models.lund.one_sample import one_sample_curve, solve_pooled, solve_separately
from qg_root.models.lund.shape import fit_shapes
from qg_root.models.lund.topics import Topics, fit_topics
from qg_root.models.lund.weighted import Floats

_LEAST_SIGNIFICANCE = 6.0
_LEAST_GAP = 0.1  # in the score's standard deviations: about 0.08 in the gluon fraction
# The best score separates the classes a little better than the one-sample score, so flavour alone
# leaves much less of the samples' χ² outside that score than along it.
_MOST_ELSEWHERE = 1.0
_NEGLIGIBLE_ELSEWHERE = 0.005  # χ² a jet
_MOST_TENSION = 3.0
# The samples' shape fits err together, and so give the gap between their fractions this well.
_SHAPE_GAP_ERROR, _NOTABLE_DRIFT = 0.02, 2.5

_ALIKE = (
    "The samples are too alike in flavour to learn from their difference, "
    "so they are fitted as one."
)
_APART = (
    "The samples overlap too little in pT to be compared, so each one's fraction comes from its "
    "own shapes. Use narrower pT bins."
)
_FOREIGN = (
    "The samples differ in more than their share of gluons, as different generators, detectors or "
    "pile-up do. Each one's fraction comes from its own shapes, and the shared probabilities are "
    "approximate: fit the samples apart."
)
_DRIFTING = (
    "The gap between the samples' fractions is not the one that their own shapes give. One sample "
    "may radiate more in both classes, as another tune does, so the intervals are widened. Compare "
    "with a fit to each sample alone."
)
_UNMATCHED_RAPIDITY = (
    "The samples cover different rapidities, so the fit assumes that the detector's response to "
    "a jet does not depend on its rapidity."
)


@dataclass(frozen=True)
class Comparison:
    """A bin's samples, compared in the one-sample score."""

    matched: Floats  # the weights at common kinematics, less the outliers
    as_given: Floats  # the weights less the outliers
    shapes: list[Estimate]  # of each sample with its matched weights
    topics: Topics
    evidence: Evidence
    notes: list[str]


def compare(jets: BinJets) -> Comparison | Solution:
    """Compare the samples or, where that cannot help, give the one-sample solution."""
    if len(jets.sample_ids) == 1:
        return solve_pooled(jets, [])
    matching = match_kinematics(jets.ln_pt, jets.abs_y, jets.weight, jets.sample)
    if not matching.in_pt:
        return solve_separately(jets, [_APART])
    members = [jets.sample == k for k in range(len(jets.sample_ids))]
    shapes = [fit_shapes(jets.multiplicities.of(own), matching.weight[own]) for own in members]
    if not all(shape.fits for shape in shapes):
        return solve_separately(jets, [])
    # Outliers in one sample would look like the purest jets of a class.
    ordinary = np.empty(len(jets.weight))
    for own, shape in zip(members, shapes, strict=True):
        ordinary[own] = shape.ordinary
    weight = matching.weight * ordinary

    differ = contrast(jets, weight)
    explained = _MOST_ELSEWHERE * differ.along_seed + _NEGLIGIBLE_ELSEWHERE * weight.sum()
    if differ.elsewhere > explained + 5 * differ.elsewhere_error:
        return solve_separately(jets, [_FOREIGN])
    if differ.along_seed < _LEAST_SIGNIFICANCE**2 or differ.seed_gap < _LEAST_GAP:
        return solve_pooled(jets, [_ALIKE])

    estimates, score = [shape.estimate for shape in shapes], jets.score(jets.seed)
    fraction = weighted.mean(np.array([e.value for e in estimates])[jets.sample], weight)
    start, _ = one_sample_curve(score, weight, fraction)
    topics = fit_topics(score, weight, jets.sample, estimates, start)
    if topics.tension > _MOST_TENSION:
        return solve_separately(jets, [_FOREIGN])
    evidence = gather_evidence(jets, weight, topics, differ.covariance)
    notes = [] if matching.in_rapidity else [_UNMATCHED_RAPIDITY]
    notes += [note for shape in shapes for note in shape.notes]
    return Comparison(weight, jets.weight * ordinary, estimates, topics, evidence, notes)


def solve_jointly(jets: BinJets, comparison: Comparison, every_bin: Sequence[Evidence]) -> Solution:
    matched, start = comparison.matched, comparison.topics.curve
    direction, score = refine(jets, start.slope, comparison.evidence, every_bin)
    topics = fit_topics(score, matched, jets.sample, comparison.shapes, start)
    shifts = _unmatching_shifts(jets, score, comparison, topics)

    # A class that differs between the samples passes for a change of flavour. The shape fits
    # are blind to that, so the uncertainty reaches towards them.
    disagreement = np.clip([shape.value for shape in comparison.shapes], 0, 1) - topics.fractions
    noise = np.linalg.norm([_SHAPE_GAP_ERROR, *(shape.stat for shape in comparison.shapes)])
    measured = all(shape.fraction().bound is None for shape in comparison.shapes)
    drifting = measured and np.ptp(disagreement) > _NOTABLE_DRIFT * noise
    if drifting:
        disagreement *= 2  # to well beyond the shape fits

    def blend(shares: Floats) -> Estimate:
        estimate = topics.estimate(shares).widened(float(shares @ disagreement))
        return estimate.shifted(float(shares @ shifts))

    sizes = np.bincount(jets.sample, jets.weight)
    return Solution(
        method="multi-sample",
        notes=[*comparison.notes, _DRIFTING] if drifting else comparison.notes,
        direction=direction,
        score=score,
        curve=topics.curve,
        by_sample=[blend(shares) for shares in np.eye(len(sizes))],
        pooled=blend(jets.sample_shares),
        mixture=blend(sizes / sizes.sum()),
    )


def _unmatching_shifts(
    jets: BinJets, score: Floats, comparison: Comparison, topics: Topics
) -> Floats:
    """Each sample's fraction as given, less that with matched kinematics."""
    matched, curve = comparison.matched, topics.curve
    sizes = np.bincount(jets.sample, matched).astype(float)
    fraction = mixed(weighted.mean(topics.fractions, sizes))
    spectrum = Spectrum.of(score, matched)
    quarks, gluons = spectrum.classes(curve, fraction)
    separation = (quarks - gluons) @ curve.p_quark(spectrum.score, fraction)
    p_quark = curve.p_quark(score, fraction)
    as_matched = weighted.sample_means(p_quark, matched, jets.sample)
    as_given = weighted.sample_means(p_quark, comparison.as_given, jets.sample)
    return np.asarray((as_matched - as_given) / separation)
