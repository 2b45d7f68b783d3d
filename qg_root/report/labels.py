"""How bins, points and numbers are written, and which bins a report shows."""

import math

from qg_root.schema.mixture import Mixture
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.schema.section import NO_LIMIT
from qg_root.schema.tagger import Fraction
from qg_root.schema.validation import Scores

Range = tuple[float, float]

#: Of the mixture's parameters, in their order.
SYMBOLS = ("π_g", "λ_q", "λ_g")


def number(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None or not math.isfinite(value) else format(value, form)


def with_error(value: float | None, error: float | None) -> str:
    return number(value) + (f" ± {number(error)}" if error else "")


def score_texts(scores: Scores | None) -> dict[str, str]:
    found = scores or Scores()
    return {
        "Accuracy": with_error(found.accuracy, found.accuracy_error),
        "AUC": with_error(found.auc, found.auc_error),
    }


def span(edges: Range) -> str:
    return f"{edges[0]:g}–{'∞' if edges[1] >= NO_LIMIT else format(edges[1], 'g')}"


def rapidity_name(abs_y: Range) -> str:
    return f"|y| {span(abs_y)}" if abs_y[0] or abs_y[1] >= NO_LIMIT else f"|y| < {abs_y[1]:g}"


def range_name(pt: Range, abs_y: Range) -> str:
    return f"{span(pt)} GeV, {rapidity_name(abs_y)}"


def bin_name(bin: BinResult) -> str:
    return range_name(bin.pt, bin.abs_y)


def interval(low: float | None, high: float | None) -> str:
    return "" if low is None else f"{low:.3f} to {high:.3f}"


def fraction_text(fraction: Fraction) -> str:
    """With its intervals. Format 1 has one, of no stated level."""
    inner, outer = (
        interval(fraction.low, fraction.high),
        interval(fraction.low_95, fraction.high_95),
    )
    return f"{fraction.value:.3f} " + (f"(68%: {inner}; 95%: {outer})" if outer else f"({inner})")


def fitted(results: ResultsDocument) -> list[BinResult]:
    return [bin for bin in results.bins if (bin.mixture or bin.lund) and not bin.problem]


def valid_mixtures(results: ResultsDocument) -> list[tuple[BinResult, Mixture]]:
    return [(bin, bin.mixture) for bin in fitted(results) if bin.mixture and bin.mixture.valid]


def main_bin(results: ResultsDocument) -> BinResult:
    """The one that detailed figures show: of the fitted bins, that with the most jets."""
    return max(fitted(results) or results.bins, key=lambda bin: bin.jets)
