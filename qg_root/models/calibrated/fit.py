"""Fits every bin's tagger."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from qg_root.models.binning import Bin
from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.anchor import anchor, likeliest_fraction
from qg_root.models.calibrated.bin_fit import BinSolution, at_fractions, fit_bin
from qg_root.models.calibrated.constraints import Known, with_known, with_variations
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
from qg_root.native import release_memory
from qg_root.schema.config import Fit
from qg_root.schema.results import Tie
from qg_root.schema.tagger import CalibratedTagger
from qg_root.support.progress import Map, in_turn


@dataclass(frozen=True)
class Calibration:
    taggers: list[CalibratedTagger | str]  # for each bin; or why it has none, and what to change
    rows: list[Indices]  # the jets that each was fitted to
    features: Choice | None  # None for a frozen tagger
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


@dataclass(frozen=True)
class _Solved:
    selected: dict[int, Selected]
    solutions: dict[int, BinSolution]
    problems: dict[int, str]
    fractions: Fractions | None  # before any known ones


def method(fractions: Floats, sizes: Floats) -> Literal["one-sample", "multi-sample"]:
    """Subtracting samples multiplies their noise by one over the gap in their fractions."""
    contrast = np.ptp(fractions) * np.sqrt(sizes[[fractions.argmin(), fractions.argmax()]].min())
    return "multi-sample" if contrast > 2 * SIGMAS else "one-sample"


def _tagger(
    index: int, selected: Selected, solution: BinSolution, score: Score, joint: _Joint
) -> CalibratedTagger:
    fractions, jets = joint.fractions, solution.jets
    entries = np.flatnonzero(fractions.bin == index)
    own = [fractions.of_entry(entry) for entry in entries]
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
    alike = not any("samples_differ" in fit.flags for fit in fits)
    place = {int(sample): k for k, sample in enumerate(selected.samples)}
    places = [place.get(sample) for sample in range(joint.samples)]
    llr = tables.llr(0 * value)
    of_jets = np.interp(score.values, tables.knots, llr)
    likeliest = np.array([likeliest_fraction(of_jets[m], jets.weight[m])[0] for m in jets.members])
    sizes = jets.members @ jets.weight
    return CalibratedTagger(
        **dict(score.linear),
        method=method(value, selected.own_jets) if alike else "one-sample",
        without_charge=score.without_charge,
        knots=tables.knots,
        llr=llr,
        llr_up=tables.llr(high - value),
        llr_down=tables.llr(low - value),
        quark_density=tables.densities[0],
        gluon_density=tables.densities[1],
        fractions=[None if k is None else own[k] for k in places],
        pooled=fractions.average(joint.sum_w * (fractions.bin == index)),
        working_points=tables.working_points(),
        lund_plane=emission_effects(jets, score.values),
        anchor=anchor(likeliest, fractions.mean[entries], sizes),
        nuisances=shapes.named,
        sample_difference=final.difference,
        fits=[None if k is None else fits[k] for k in places],
    )


def _rows(bins: Sequence[Bin]) -> Indices:
    """Each bin's range of |y|, as a number."""
    return np.unique([bin.abs_y for bin in bins], axis=0, return_inverse=True)[1]


def _solve(
    jets: TrainingJets,
    bins: Sequence[Bin],
    sum_w: Floats,
    settings: Fit,
    ensemble: Ensemble,
    each: Map,
) -> _Solved:
    features, selected, problems = FeatureSet(settings.features), {}, {}
    for index, bin in enumerate(bins):
        try:
            present = np.flatnonzero(sum_w[index])
            selected[index] = select(jets, index, bin, present, features, settings.tie_bins)
        except UnfittableError as error:
            problems[index] = str(error)
    task = partial(fit_bin, features=features, ensemble=ensemble)
    outcomes = each("Fitting the tagger", task, [own.jets for own in selected.values()])
    solved = {}
    for index, outcome in zip(selected, outcomes, strict=True):
        if isinstance(outcome, str):
            problems[index] = outcome
        else:
            solved[index] = replace(outcome, jets=selected[index].jets)  # not a helper's copy
    if not solved:
        return _Solved(selected, solved, problems, None)
    release_memory()
    fractions = collect(solved, {i: selected[i].samples for i in solved}, ensemble.tuning)
    if settings.tie_bins:
        fractions = fractions.smoothed(_rows(bins)[fractions.bin])
    return _Solved(selected, solved, problems, fractions)


def fit_taggers(
    jets: TrainingJets,
    bins: Sequence[Bin],
    sum_w: Floats,
    settings: Fit,
    known: Sequence[Known] = (),
    ensemble: Ensemble | None = None,
    varied: Iterable[tuple[str, TrainingJets]] = (),
    each: Map = in_turn,
) -> Calibration:
    """`sum_w` is the weight of all jets, drawn or not, as (bin, sample).

    `varied` has the jets under `jes_up`, `jes_down` and so on. `each` does the work bin by bin.
    """
    features, ensemble = FeatureSet(settings.features), ensemble or load_ensemble(settings.features)
    shifted = {}
    for name, other in varied:  # first, while memory holds less
        again = _solve(other, bins, sum_w, settings, ensemble, each).fractions
        shifted[name] = again and with_known(again, sum_w, known)[0]
        del other
    found = _solve(jets, bins, sum_w, settings, ensemble, each)
    selected, solved = found.selected, found.solutions
    outcomes: dict[int, CalibratedTagger | str] = dict(found.problems)
    rows = [selected[i].rows if i in selected else np.arange(0) for i in range(len(bins))]
    if not found.fractions:
        return Calibration([outcomes[i] for i in range(len(bins))], rows, features.choice, None, [])

    tuning, lent, row = ensemble.tuning, False, _rows(bins)
    fractions, disputed = with_known(found.fractions, sum_w, known)
    fractions = with_variations(fractions, shifted)
    weights = np.abs(sum_w[fractions.bin, fractions.sample])
    joint = _Joint(fractions, weights, disputed, sum_w.shape[1], tuning)

    learners = {
        index: Learner(solution.jets, features, own.common, own.unknowns[own.fractions])
        for index, solution in solved.items()
        for own in [solution.likelihood]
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
