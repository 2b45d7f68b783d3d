"""Scale factors in words and in tables."""

from collections.abc import Iterator

import numpy as np

from qg_root.models.variations import one_sigma
from qg_root.report.labels import bin_name, number, with_error
from qg_root.report.table import Row, Table, table
from qg_root.schema.factors import Factor, FactorFlag, ScaleFactors
from qg_root.schema.results import ResultsDocument

FLAGS: dict[FactorFlag, str] = {
    "clipped": "an efficiency in data came out beyond 0 or 1 by less than 3σ, and is set to that "
    "limit. Add events, or use a looser cut",
    "no_jet_passes": "no simulated jet of one flavour passes a cut, so that factor is 1 ± 1",
    "samples_disagree": "no one pair of corrections suits all samples. Compare data and "
    "simulation sample by sample, and check their selections",
    "kinematics_differ": "the simulation lacks jets of the pT or |y| that the data have. Check "
    "that the selections agree",
}
FRACTIONS = {
    "simulation": "the simulation's labels",
    "stated": "calibrate.fractions where it gives them, and else from the simulation's labels",
    "label_free": "the fit without labels",
}


def answer(results: ResultsDocument, found: ScaleFactors) -> Iterator[str]:
    measured = [
        (bin, own) for bin, own in zip(results.bins, found.bins, strict=True) if own.factors
    ]
    bin, fullest = max(measured, key=lambda pair: pair[0].jets)
    quark, gluon = fullest.factors[:2]
    yield (
        f"At {bin_name(bin)}, the cut '{quark.working_point}' ({found.tagger} > {quark.cut:.4g}) "
        f"has the scale factors {with_error(quark.value, quark.error)} for quarks and "
        f"{with_error(gluon.value, gluon.error)} for gluons."
    )
    yield (
        f"{len(measured)} of {len(found.bins)} bins have scale factors, which scale_factors.json "
        f"holds. The samples' gluon fractions come from {FRACTIONS[found.fractions]}."
    )
    if (second := results.label_free_scale_factors) and second.sources:
        yield (
            "scale_factors_label_free.json holds a second result, whose gluon fractions are "
            "fitted to the data without labels."
        )


def doubts(found: ScaleFactors, index: int) -> Iterator[str]:
    """About one bin."""
    if problem := found.bins[index].problem:
        yield f"there are no scale factors, so the file gives 1 ± 1, since {problem}"
    yield from (f"[{flag}] {FLAGS[flag]}" for flag in found.bins[index].flags)


def _rows(results: ResultsDocument, found: ScaleFactors) -> Iterator[tuple[Row, int, Factor]]:
    for index, (bin, own) in enumerate(zip(results.bins, found.bins, strict=True)):
        for factor in own.factors:
            cut = f"{factor.working_point}: > {factor.cut:.4g}"
            yield {"Bin": bin_name(bin), "Cut": cut, "Jets": factor.flavour}, index, factor


def summary(results: ResultsDocument, found: ScaleFactors) -> Iterator[Table]:
    def label_free(index: int, like: Factor) -> str:
        second = results.label_free_scale_factors
        for own in second.bins[index].factors if second else ():
            if (own.working_point, own.flavour) == (like.working_point, like.flavour):
                return with_error(own.value, own.error)
        return "–"

    yield from table(
        f"Efficiencies and scale factors for {found.tagger}",
        (
            row
            | {"Data": with_error(own.data, own.data_error)}
            | {"Simulation": with_error(own.simulation, own.simulation_error)}
            | {"Scale factor": with_error(own.value, own.error)}
            | {"With label-free fractions": label_free(index, own)}
            for row, index, own in _rows(results, found)
        ),
    )


def details(results: ResultsDocument, found: ScaleFactors) -> Iterator[Table]:
    def by_source(own: Factor) -> Row:
        shifts = one_sigma({name: np.array(shift) for name, shift in own.shifts.items()})
        return {name: number(float(shift), "+.3f") for name, shift in shifts.items()}

    yield from table(
        "How each source of uncertainty moves the scale factors. The two of statistics are "
        "independent from bin to bin, and each other one moves all bins together",
        (row | by_source(own) for row, _, own in _rows(results, found)),
    )
    second = results.label_free_scale_factors
    fitted = {
        (index, own.name): with_error(own.gluon_fraction, own.gluon_fraction_error)
        for index, bin in enumerate(second.bins if second else ())
        for own in bin.samples
    }
    yield from table(
        "The samples, and the χ² between data and simulation",
        (
            {"Bin": bin_name(bin), "Sample": own.name}
            | {"Gluon fraction": with_error(own.gluon_fraction, own.gluon_fraction_error)}
            | {"Label-free": fitted.get((index, own.name), "–"), "Unmatched": number(own.unmatched)}
            | {"χ² before": f"{own.chi2_before:.1f}", "χ² after": f"{own.chi2_after:.1f}"}
            | {"Cells less one": str(own.ndf)}
            for index, (bin, measured) in enumerate(zip(results.bins, found.bins, strict=True))
            for own in measured.samples
        ),
    )
