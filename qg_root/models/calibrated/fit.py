"""Fits every bin's tagger."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qg_root.models.binning import Bin
from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.bin_fit import BinSolution, at_fractions, fit_bin
from qg_root.models.calibrated.features import Choice, FeatureSet
from qg_root.models.calibrated.flags import SIGMAS, judge
from qg_root.models.calibrated.fractions import Fractions, collect, unmatched_shift
from qg_root.models.calibrated.plane import emission_effects
from qg_root.models.calibrated.prior import Ensemble, Tuning, load_ensemble
from qg_root.models.calibrated.score import Learner, Score
from qg_root.models.calibrated.selection import Selected, select
from qg_root.models.calibrated.tables import Shapes, Tables
from qg_root.models.calibrated.types import TrainingJets, UnfittableError
from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats
from qg_root.models.poisson.mixture import MIN_JETS
from qg_root.schema.config import Fit
from qg_root.schema.results import Tie
from qg_root.schema.tagger import CalibratedTagger


@dataclass(frozen=True)
class Known:
    """A gluon fraction from elsewhere, of one sample's jets in some bins."""

    sample: int
    bins: tuple[int, ...]
    value: float
    error: float


@dataclass(frozen=True)
class Calibration:
    taggers: list[CalibratedTagger | str]  # for each bin; or why it has none, and what to change
    rows: list[Indices]  # the jets that each was fitted to
    features: Choice
    fractions: Fractions | None
    ties: list[Tie]  # what made the bins' fits depend on each other


@dataclass(frozen=True)
class _Joint:
    """What the bins' taggers share."""

    fractions: Fractions
    sum_w: Floats  # of each entry
    disputed: Floats  # not 0 for the entries of a known fraction that the jets contradict
    samples: int
    tuning: Tuning


def _with_known(
    fractions: Fractions, sum_w: Floats, known: Sequence[Known]
) -> tuple[Fractions, Floats]:
    weights = [
        sum_w * (fractions.sample == k.sample) * np.isin(fractions.bin, k.bins) for k in known
    ]
    fitted = [
        (w / w.sum(), k.value, k.error) for w, k in zip(weights, known, strict=True) if w.any()
    ]
    if not fitted:
        return fractions, np.zeros(sum_w.size)
    design, values, errors = map(np.array, zip(*fitted, strict=True))
    variance = (design @ fractions.covariance @ design.T).diagonal() + errors**2
    far = (design @ fractions.mean - values) ** 2 > SIGMAS**2 * variance
    return fractions.constrained("known_fractions", design, values, errors), far @ design


def _tagger(
    index: int, selected: Selected, solution: BinSolution, score: Score, joint: _Joint
) -> CalibratedTagger:
    fractions, jets = joint.fractions, solution.jets
    entries = np.flatnonzero(fractions.bin == index)
    own = [fractions.average(1.0 * (np.arange(fractions.bin.size) == e)) for e in entries]
    value, low, high = np.transpose([(f.value, f.low, f.high) for f in own])
    final = at_fractions(solution.likelihood, value + unmatched_shift(jets.pt, joint.tuning))
    covariance = fractions.covariance[np.ix_(entries, entries)]
    shapes = Shapes.of(final, covariance)
    tables = Tables(shapes, score, float(weighted.mean(value[jets.sample], jets.weight)))
    fits = [
        judge(
            solution, final, k, {"few_jets": size < MIN_JETS, "disputed": joint.disputed[entry] > 0}
        )
        for k, (size, entry) in enumerate(zip(selected.own_jets, entries, strict=True))
    ]
    # Subtracting samples multiplies their noise by one over the gap in their fractions.
    contrast = np.ptp(value) * np.sqrt(selected.own_jets[[value.argmin(), value.argmax()]].min())
    alike = not any("samples_differ" in fit.flags for fit in fits)
    place = {int(sample): k for k, sample in enumerate(selected.samples)}
    places = [place.get(sample) for sample in range(joint.samples)]
    return CalibratedTagger(
        **dict(score.linear),
        method="multi-sample" if alike and contrast > 2 * SIGMAS else "one-sample",
        without_charge=score.without_charge,
        knots=tables.knots,
        llr=tables.llr(0 * value),
        llr_up=tables.llr(high - value),
        llr_down=tables.llr(low - value),
        quark_density=tables.densities[0],
        gluon_density=tables.densities[1],
        fractions=[None if k is None else own[k] for k in places],
        pooled=fractions.average(joint.sum_w * (fractions.bin == index)),
        working_points=tables.working_points(),
        lund_plane=emission_effects(jets, score.values),
        nuisances=shapes.named,
        sample_difference=final.difference,
        fits=[None if k is None else fits[k] for k in places],
    )


def fit_taggers(
    jets: TrainingJets,
    bins: Sequence[Bin],
    sum_w: Floats,
    settings: Fit,
    known: Sequence[Known] = (),
    ensemble: Ensemble | None = None,
) -> Calibration:
    """`sum_w` is the weight of all jets, drawn or not, as (bin, sample)."""
    features, ensemble = FeatureSet(settings.features), ensemble or load_ensemble(settings.features)
    outcomes: dict[int, CalibratedTagger | str] = {}
    selected, solved = {}, {}
    for index, bin in enumerate(bins):
        try:
            present = np.flatnonzero(sum_w[index])
            selected[index] = select(jets, index, bin, present, features, settings.tie_bins)
            solved[index] = fit_bin(selected[index].jets, features, ensemble)
        except UnfittableError as error:
            outcomes[index] = str(error)
    rows = [selected[i].rows if i in selected else np.arange(0) for i in range(len(bins))]
    if not solved:
        return Calibration(list(outcomes.values()), rows, features.choice, None, [])

    tuning, lent = ensemble.tuning, False
    fractions = collect(solved, {index: selected[index].samples for index in solved}, tuning)
    row = np.unique([bin.abs_y for bin in bins], axis=0, return_inverse=True)[1]
    if settings.tie_bins:
        fractions = fractions.smoothed(row[fractions.bin])
    weights = np.abs(sum_w[fractions.bin, fractions.sample])
    fractions, disputed = _with_known(fractions, weights, known)
    joint = _Joint(fractions, weights, disputed, sum_w.shape[1], tuning)

    learners = {
        index: Learner(solution.jets, features, found.common, found.unknowns[found.fractions])
        for index, solution in solved.items()
        for found in [solution.likelihood]
    }
    indices, lessons = np.array(list(solved)), [own.lesson for own in learners.values()]
    ln_pt = np.log([solution.jets.pt for solution in solved.values()])
    teaches = np.array([len(solution.alone) > 1 for solution in solved.values()])
    for index, own_ln_pt in zip(solved, ln_pt, strict=True):
        lends = teaches & (row[indices] == row[index] if settings.tie_bins else indices == index)
        lent |= any(indices[lends] != index)
        shares = lends * np.exp(-np.abs(ln_pt - own_ln_pt) / tuning.lending)
        score = learners[index].learn(lessons, shares, tuning.step)
        outcomes[index] = _tagger(index, selected[index], solved[index], score, joint)
    ties: dict[Tie, bool] = {
        "smoothness": "smoothness" in fractions.sources,
        "shared_score": lent,
        "borrowed_jets": any(own.borrowed for own in selected.values()),
        "known_fractions": "known_fractions" in fractions.sources,
    }
    tied = [name for name, applies in ties.items() if applies]
    taggers = [outcomes[index] for index in range(len(bins))]
    return Calibration(taggers, rows, features.choice, fractions, tied)
