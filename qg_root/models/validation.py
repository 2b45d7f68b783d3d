"""Supervised metrics. Truth labels come here and go no further."""

import numpy as np
from numpy.typing import NDArray

from qg_root.models.histogram import Floats, Histogram, ratio
from qg_root.schema.validation import FlavourRates, Performance, Reliability, Validation

FLAVOURS = ("light", "c", "b", "gluon", "unmatched")
QUARKS, GLUON, UNMATCHED = slice(0, 3), 3, 4

P_QUARK, LLR = 0, 1
#: Those tags are tallied in even cells of log odds, with an edge at 0 and an open cell at each end.
LOG_ODDS_EDGES = np.linspace(-10, 10, 801)[1:-1]
#: The probability that each cell stands for.
P_CELLS = 1 / (1 + np.exp(-np.linspace(-9.9875, 9.9875, 800)))
CURVE_POINTS = 120


def flavour_class(pdg_code: NDArray[np.int16]) -> NDArray[np.intp]:
    """An index into FLAVOURS, from an absolute PDG code below 100."""
    classes = np.full(100, UNMATCHED)
    classes[[1, 2, 3, 4, 5, 21]] = 0, 0, 0, 1, 2, GLUON
    return classes[pdg_code]


def performance(p_quark: Floats, by_flavour: Floats) -> Performance | None:
    """Score cells of equal P(quark), given Σw as (flavour, cell). None without both classes.

    Jets that tie are passed at random, so the ROC curve is straight between its corners.
    """
    quarks, gluons = by_flavour[QUARKS].sum(0), by_flavour[GLUON]
    total = quarks.sum() + gluons.sum()
    if not quarks.sum() * gluons.sum() > 0:
        return None
    filled = (quarks != 0) | (gluons != 0)
    negated, cell = np.unique(-p_quark[filled], return_inverse=True)
    passed_q, passed_g = (
        np.append(0, np.cumsum(np.bincount(cell, x[filled]))) for x in (quarks, gluons)
    )
    efficiency_q, efficiency_g = passed_q / passed_q[-1], passed_g / passed_g[-1]
    accuracies = (passed_q + passed_g[-1] - passed_g) / total
    mistag = float(np.interp(0.5, np.maximum.accumulate(efficiency_q), efficiency_g))
    return Performance(
        accuracy=float(accuracies[np.count_nonzero(-negated >= 0.5)]),
        majority=float(max(accuracies[0], accuracies[-1])),
        auc=float(np.diff(efficiency_g) @ (efficiency_q[1:] + efficiency_q[:-1]) / 2),
        rejection=1 / mistag if mistag > 0 else np.inf,
        thresholds=np.append(1, -negated),
        quark_efficiency=efficiency_q,
        gluon_efficiency=efficiency_g,
        accuracies=accuracies,
    )


def _with_errors(found: Performance, sum_w: Floats, sum_w2: Floats) -> Performance:
    """Statistical ones, given Σw and Σw² by flavour; the AUC's after Hanley and McNeil."""
    quarks, gluons, both = (
        float(sum_w[flavours].sum() ** 2 / sum_w2[flavours].sum())
        for flavours in (QUARKS, GLUON, slice(UNMATCHED))
    )
    auc, accuracy = np.array([found.auc, found.accuracy]).clip(0, 1)
    variance = (auc / (2 - auc) - auc**2) / gluons + (2 * auc**2 / (1 + auc) - auc**2) / quarks
    found.auc_error = float(np.sqrt(variance))
    found.accuracy_error = float(np.sqrt(accuracy * (1 - accuracy) / both))
    return found


def gluon_fraction(totals: Floats) -> float | None:
    """Among the jets that match a parton, given Σw by flavour."""
    matched = totals[:UNMATCHED].sum()
    return float(totals[GLUON] / matched) if matched else None


def by_flavour(p_quark: Floats, weights: Floats) -> dict[str, FlavourRates]:
    """Each flavour's share of the jets, its mean P(quark), and how often it is called a quark."""
    return {
        name: FlavourRates(
            share=float(ratio(row.sum(), weights.sum())),
            mean_p_quark=row @ p_quark / row.sum(),
            called_quark=row[p_quark >= 0.5].sum() / row.sum(),
        )
        for name, row in zip(FLAVOURS, weights, strict=True)
        if row.sum()
    }


def reliability(p_quark: Floats, sum_w: Floats, sum_w2: Floats) -> Reliability:
    group = np.minimum((p_quark * 10).astype(int), 9)

    def grouped(values: Floats) -> Floats:
        return np.bincount(group, values, 10).astype(float)

    matched = sum_w[:UNMATCHED].sum(0)
    total = grouped(matched)
    jets = ratio(total**2, grouped(sum_w2[:UNMATCHED].sum(0)))
    kept = jets >= 10
    observed = grouped(sum_w[QUARKS].sum(0))[kept] / total[kept]
    return Reliability(
        predicted=grouped(matched * p_quark)[kept] / total[kept],
        observed=observed,
        error=np.sqrt(np.maximum(observed * (1 - observed), 1 / jets[kept]) / jets[kept]),
    )


def _thinned(curve: Floats | None) -> Floats:
    values: Floats = np.asarray(curve)
    return values.take(np.linspace(0, values.size - 1, CURVE_POINTS).round().astype(np.intp)).round(
        5
    )


def validate_tags(tally: Histogram) -> Validation | None:
    """Given the tally of the friends' tags, as (tag, trained on or scored, flavour, cell).

    Jets are ranked by qg_llr, since qg_pQuark also knows each jet's sample and bin.
    """
    fraction = gluon_fraction(tally.sum_w[P_QUARK].sum((0, 2)))
    if fraction is None:
        return None
    scored = tally[P_QUARK, 1]
    found = Validation(
        gluon_fraction=fraction,
        flavours=by_flavour(P_CELLS, scored.sum_w),
        reliability=reliability(P_CELLS, scored.sum_w, scored.sum_w2),
    )
    called, ranked = (performance(P_CELLS, tally.sum_w[tag, 1]) for tag in (P_QUARK, LLR))
    if called and ranked:
        called.auc, called.rejection = ranked.auc, ranked.rejection
        found = found.scored(_with_errors(called, scored.sum_w.sum(-1), scored.sum_w2.sum(-1)))
        found.thresholds, found.accuracies = (
            _thinned(called.thresholds),
            _thinned(called.accuracies),
        )
        found.quark_efficiency = _thinned(ranked.quark_efficiency)
        found.gluon_efficiency = _thinned(ranked.gluon_efficiency)
    return found
