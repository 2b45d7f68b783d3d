"""Whether the answer can be trusted. The verdict follows from the named flags."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from qg_root.report import factor_words
from qg_root.report.labels import bin_name, fitted
from qg_root.schema.results import BinResult, Doubt, ResultsDocument
from qg_root.schema.tagger import Flag

ROOFIT_TOLERANCE = 0.2  # σ
POOR_KL = 0.01
MOST_NAMED = 4  # bins in one reason

#: What each flag of a sample in a bin means, and what to do about it.
FLAGS: dict[Flag, str] = {
    "not_fitted": "the sample has too few jets for a fraction of its own, so its qg_pQuark uses "
    "that of the other samples together. Add events, or use qg_llr",
    "not_converged": "the fit found no clear maximum. Check the data against the fit",
    "poor_fit": "two classes describe the jets poorly. Check the data against the fit",
    "unlike_prior": "the jets are unlike all that the prior was made from, so the intervals are "
    "wider and less sure. Check the radius, the constituents and the selection",
    "unlike_model": "the jets radiate more than the model's gluons, or less than its quarks. Check "
    "that they come from the same detector and reconstruction",
    "samples_differ": "the samples differ in more than their gluon fractions, so each leans on "
    "the prior alone and one qg_llr cannot suit them all. Fit generators or detectors apart",
    "outliers": "some jets radiate less than quarks (photons, leptons or taus) or more than "
    "gluons (boosted decays or merged jets). The fraction leaves them out, but they are tagged",
    "pile_up": "the jets look like those with neutral pile-up left in, which blurs the classes "
    "and may differ between samples",
    "extrapolated": "the pT or the radius lies beyond those that the prior was made for",
    "disputed": "the jets contradict the known fraction. Check fit.known_fractions",
    "few_jets": "there are under 200 effective jets, so the fraction is rough",
    "bound": "release 1.0.0 found only a bound for the fraction, so quote its interval",
}


@dataclass(frozen=True)
class Verdict:
    level: Literal["good", "caution", "failed"]
    headline: str
    reasons: list[str]


def _doubts(bin: BinResult, names: list[str]) -> Iterator[tuple[str, str]]:
    """Each with the sample that it is about, or an empty name."""
    if bin.problem:
        yield "", bin.problem
        return
    roofit = bin.roofit
    if roofit and not (roofit.converged and roofit.distance_from_em < ROOFIT_TOLERANCE):
        yield "", "two ways of fitting the Poissons, EM and RooFit, disagree; check nSD's plot"
    if bin.mixture and bin.mixture.valid and not bin.lund:  # which assumes no Poissons
        quality = bin.mixture.goodness
        if quality.kl > POOR_KL and not quality.p_value > 1e-3:
            yield "", f"two Poissons describe nSD poorly (KL = {quality.kl:.3f})"
    for name, sample in zip(names, bin.samples, strict=False):
        who = f"{name}, " * (len(names) > 1)
        yield from ((who, f"[{flag}] {FLAGS[flag]}") for flag in sample.flags)


def _places(bins: list[str], total: int) -> str:
    if len(bins) == total > 1:
        return "every bin"
    rest = len(bins) - MOST_NAMED
    return "; ".join(bins[:MOST_NAMED]) + f" and {rest} more" * (rest > 0)


def input_doubts(doubts: Iterable[Doubt]) -> list[str]:
    """A sentence for each kind of doubt, about the first file that raises it."""
    by_flag: dict[str, list[Doubt]] = {}
    for doubt in doubts:
        by_flag.setdefault(doubt.flag, []).append(doubt)
    return [
        f"{first.path}: {first.text}" + f" Likewise {len(rest)} more file(s)." * bool(rest)
        for first, *rest in by_flag.values()
    ]


def verdict(results: ResultsDocument) -> Verdict:
    names = [sample.name for sample in results.samples]
    grouped: dict[tuple[str, str], list[str]] = {}
    factors = results.scale_factors
    for index, bin in enumerate(results.bins):
        of_factors = [("", text) for text in factor_words.doubts(factors, index)] if factors else []
        for doubt in (*_doubts(bin, names), *of_factors):
            grouped.setdefault(doubt, []).append(bin_name(bin))
    reasons = input_doubts(results.input_doubts)
    reasons += [
        f"{who}{_places(bins, len(results.bins))}: {doubt}."
        for (who, doubt), bins in grouped.items()
    ]
    reasons += [f"Skipped {skipped.reason}" for skipped in results.skipped]
    if results.command in ("count", "compare"):
        return Verdict("caution" if reasons else "good", "", reasons)
    if factors and reasons:
        return Verdict("caution", "The scale factors can be used, with these limits.", reasons)
    if factors:
        return Verdict("good", "Every bin has scale factors, and no check raises a doubt.", [])
    if not fitted(results):
        return Verdict("failed", "No fit can be used, so no jet is tagged.", reasons)
    if reasons:
        return Verdict("caution", "The fits can be used, with these limits.", reasons)
    return Verdict("good", "Every bin is fitted, and no check raises a doubt.", [])
