"""The tables of the calibrated tagger."""

from collections.abc import Iterator

from qg_root.report.labels import bin_name, interval, number, score_texts, with_error
from qg_root.report.table import Row, Table, table
from qg_root.schema.results import BinSample, ResultsDocument
from qg_root.schema.tagger import Fraction
from qg_root.schema.validation import FlavourRates


def _by_sample(results: ResultsDocument) -> Iterator[tuple[Row, BinSample]]:
    names = [sample.name for sample in results.samples]
    for bin in results.bins:
        for name, sample in zip(names, bin.samples, strict=True):
            if bin.lund and sample.jets:
                yield {"Bin": bin_name(bin), "Sample": name * (len(names) > 1)}, sample


def _fraction(fraction: Fraction) -> Row:
    outer = interval(fraction.low_95, fraction.high_95)
    return {
        "Gluon fraction": number(fraction.value),
        "68% interval" if outer else "Interval": interval(fraction.low, fraction.high),
        "95% interval": outer,
    }


def flavour_rows(flavours: dict[str, FlavourRates], **first: str) -> Iterator[Row]:
    for name, rates in flavours.items():
        yield first | {
            "Flavour": name,
            "Share": number(rates.share),
            "Mean nSD": number(rates.mean_nsd, ".2f"),
            "Mean P(quark)": number(rates.mean_p_quark),
            "Called a quark": number(rates.called_quark),
        }


def summary(results: ResultsDocument) -> Iterator[Table]:
    yield from table(
        "Calibrated tagger",
        (
            row
            | {"Jets": f"{sample.jets:,}"}
            | (_fraction(sample.gluon_fraction) if sample.gluon_fraction else {})
            | {"True": number(sample.validation.gluon_fraction if sample.validation else None)}
            | score_texts(sample.validation)
            for row, sample in _by_sample(results)
        ),
    )


def details(results: ResultsDocument) -> Iterator[Table]:
    yield from table(
        "Uncertainty of the gluon fraction by source, in standard deviations",
        (
            row | {name: number(error) for name, error in sample.gluon_fraction.sources.items()}
            for row, sample in _by_sample(results)
            if sample.gluon_fraction and sample.gluon_fraction.sources
        ),
    )
    yield from table(
        "Goodness of the calibrated tagger's fit",
        (
            row
            | {"χ² / ndf": f"{sample.fit.chi2:.1f} / {sample.fit.ndf:.1f}"}
            | {"p": number(sample.fit.p_value, ".2g"), "Flags": ", ".join(sample.flags)}
            for row, sample in _by_sample(results)
            if sample.fit
        ),
    )
    yield from table(
        "Working points, estimated from the data alone",
        (
            {
                "Bin": bin_name(bin),
                "Cut": f"qg_llr ≥ {point.llr:.3f}",
                "Quark efficiency": with_error(
                    point.quark_efficiency, point.quark_efficiency_error
                ),
                "Gluon mistag rate": with_error(point.gluon_mistag, point.gluon_mistag_error),
            }
            for bin in results.bins
            if bin.lund
            for point in bin.lund.working_points
        ),
    )
    several = len(results.samples) > 1
    yield from table(
        "Tags by true flavour, on test jets",
        (
            row
            for sample in results.samples
            if sample.validation
            for row in flavour_rows(sample.validation.flavours or {}, Sample=sample.name * several)
        ),
    )
