"""From a bin's solution to its tagger: the tables, the variations and the working points."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from qg_root.models.lund.binned import BinJets
from qg_root.models.lund.curve import IMPOSTORS, Curve, Spectrum, mixed
from qg_root.models.lund.interval import Estimate
from qg_root.models.lund.plane import emission_effects
from qg_root.models.lund.types import Fraction, LundTagger, WorkingPoint
from qg_root.models.lund.weighted import Floats

QUARK_EFFICIENCIES = (0.5, 0.6, 0.7, 0.8)

_KNOTS = 41
# The factor by which the working points' errors vary the curve's slope.
_SLOPE_VARIATION = {"one-sample": 1.4, "multi-sample": 1.25}
_IMPOSTOR_VARIATION = (IMPOSTORS / 2, IMPOSTORS * 2)

_Calibration = tuple[Curve, float]  # with the gluon fraction that it is normalised to


@dataclass(frozen=True)
class Solution:
    method: Literal["one-sample", "multi-sample"]
    notes: list[str]
    direction: Floats
    score: Floats  # of each jet, from a direction that was not fitted to it
    curve: Curve
    by_sample: list[Estimate]
    pooled: Estimate  # of the samples with their weights as given
    mixture: Estimate  # of the samples with their weights as counts, which the tables describe


def build_tagger(jets: BinJets, solution: Solution, samples: int) -> LundTagger:
    spectrum = Spectrum.of(solution.score, jets.weight)
    mixture = solution.mixture.fraction()

    def calibrated(fraction: float, **changes: float) -> _Calibration:
        curve = replace(solution.curve, **changes)
        return spectrum.normalised(curve, mixed(fraction)), mixed(fraction)

    nominal, up, down = (calibrated(f) for f in (mixture.value, mixture.high, mixture.low))
    slope, factor = solution.curve.slope, _SLOPE_VARIATION[solution.method]
    variations = [
        [up, down],
        [calibrated(mixture.value, slope=s) for s in (slope / factor, slope * factor)],
        [
            calibrated(mixture.value, quark_impostors=e, gluon_impostors=e)
            for e in _IMPOSTOR_VARIATION
        ],
    ]

    coarse = Spectrum.of(solution.score, jets.weight, _KNOTS)
    knots = coarse.score
    quarks, gluons = coarse.classes(*nominal)
    fractions: list[Fraction | None] = [None] * samples
    for k, estimate in zip(jets.sample_ids, solution.by_sample, strict=True):
        fractions[k] = estimate.fraction()
    weights, offset = jets.on_raw_features(solution.direction)
    llr = nominal[0].llr(knots)
    return LundTagger(
        method=solution.method,
        note=" ".join(dict.fromkeys(solution.notes + _purity_notes(mixture))),
        weights=weights,
        offset=offset,
        knots=knots.tolist(),
        llr=llr.tolist(),
        llr_up=up[0].llr(knots).tolist(),
        llr_down=down[0].llr(knots).tolist(),
        quark_density=(quarks / np.trapezoid(quarks, knots)).tolist(),
        gluon_density=(gluons / np.trapezoid(gluons, knots)).tolist(),
        fractions=fractions,
        pooled=solution.pooled.fraction(),
        working_points=_working_points(
            spectrum, nominal, variations, np.interp(spectrum.score, knots, llr), jets
        ),
        lund_plane=emission_effects(jets, solution.score),
    )


def _purity_notes(mixture: Fraction) -> list[str]:
    if mixture.bound is None:
        return []
    if mixture.bound == "none":
        return ["The data do not fix the gluon fraction: use the score only to rank jets."]
    common, rare = ("quark", "gluon") if mixture.bound == "upper" else ("gluon", "quark")
    return [
        f"These may all be {common} jets, so the fraction is only a bound, and the {rare} "
        f"distribution and rates rest on the model. Add a sample that is richer in {rare}s."
    ]


def _working_points(
    spectrum: Spectrum,
    nominal: _Calibration,
    variations: list[list[_Calibration]],
    llr: Floats,
    jets: BinJets,
) -> list[WorkingPoint]:
    """Errors add in quadrature the larger shift of each pair of variations, and the counting."""

    def passing(calibration: _Calibration) -> Floats:
        """(class, grid point): the share of jets above the point."""
        classes = np.array(spectrum.classes(*calibration))
        return np.asarray(1 - np.cumsum(classes, axis=1) + classes / 2).clip(0, 1)

    rates = passing(nominal)
    class_sizes = jets.weight.sum() * np.array([[1 - nominal[1]], [nominal[1]]])
    variance = rates * (1 - rates) / class_sizes
    for pair in variations:
        variance += np.max([(passing(varied) - rates) ** 2 for varied in pair], axis=0)

    def at(efficiency: float, values: Floats) -> float:
        return float(np.interp(-efficiency, -rates[0], values))

    errors = np.sqrt(variance)
    return [
        WorkingPoint(e, at(e, llr), at(e, rates[1]), at(e, errors[0]), at(e, errors[1]))
        for e in QUARK_EFFICIENCIES
    ]
