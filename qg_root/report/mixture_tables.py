"""The tables of the Poisson mixture, and of the paper's studies."""

from collections.abc import Iterator

import numpy as np

from qg_root.report.labels import SYMBOLS, bin_name, main_bin, number, score_texts, with_error
from qg_root.report.table import Row, Table, table
from qg_root.report.tagger_tables import flavour_rows
from qg_root.schema.config import SoftDrop
from qg_root.schema.mixture import Mixture
from qg_root.schema.results import BinResult, ResultsDocument
from qg_root.schema.tagger import Parameters
from qg_root.schema.validation import Scores


def _parameters(values: Parameters, errors: Parameters | None = None) -> Row:
    columns = zip(SYMBOLS, values.values, errors.values if errors else [None] * 3, strict=True)
    return {symbol: with_error(value, error) for symbol, value, error in columns}


def _point(point: SoftDrop) -> Row:
    return {"z_cut, β": f"{point.z_cut:g}, {point.beta:g}"}


def _mixture_row(bin: BinResult) -> Row:
    row, mixture = (
        {"Bin": bin_name(bin), "Jets": f"{bin.jets:,}"} | _point(bin.softdrop),
        bin.mixture,
    )
    if not mixture:
        sums = [sample.histogram.sum_w for sample in bin.samples if sample.histogram]
        means = (np.arange(w.size) @ w / w.sum() if w.sum() else None for w in sums)
        return row | {"Mean nSD": ", ".join(map(number, means))}
    if not mixture.valid:
        return row | {"π_g": "no fit"}
    row |= _parameters(mixture, mixture.errors) | {"KL": f"{mixture.goodness.kl:.4f}"}
    return row | score_texts(bin.poisson_validation.mle if bin.poisson_validation else None)


def summary(results: ResultsDocument) -> Iterator[Table]:
    title = "The paper's sum of two Poissons (its weight π_g is not the gluon fraction)"
    rows = (
        _mixture_row(bin)
        for bin in results.bins
        if bin.jets and (bin.mixture or results.command == "count")
    )
    yield from table("nSD" if results.command == "count" else title, rows)
    yield from table(
        "Posterior means",
        (
            {"Bin": bin_name(bin), "Run": run.name}
            | _point(bin.softdrop)
            | _parameters(fit.posterior.mean, fit.posterior.std)
            for bin in results.bins
            if bin.comparison
            for run, fit in zip(results.runs or (), bin.comparison.runs, strict=True)
        ),
    )


def _estimates(bin: BinResult, mixture: Mixture) -> Iterator[Row]:
    def row(
        method: str, values: Parameters, errors: Parameters | None, scores: Scores | None = None
    ) -> Row:
        rejection = {"1/ε_g at ε_q = 50%": number(scores.rejection if scores else None, ".1f")}
        return {"Method": method} | _parameters(values, errors) | score_texts(scores) | rejection

    checked = bin.poisson_validation
    yield row("MLE by EM", mixture, mixture.errors, checked.mle if checked else None)
    if bin.roofit:
        yield row("MLE by RooFit", bin.roofit, bin.roofit.errors)
    if bin.svi:
        yield row("MLE by SVI", bin.svi, None)
    if found := bin.posterior:
        yield row("MAP", found.map, None)
        yield row("Posterior mean", found.mean, found.std, checked.posterior if checked else None)
    for name, found in bin.bayes.priors.items() if bin.bayes else ():
        yield row(f"Posterior mean, {name} prior", found.mean, found.std)


def _studies(bin: BinResult, where: str) -> Iterator[Table]:
    scales = bin.smearing.scales if bin.smearing else []
    fits = [(row.scale, "fixed", row.fixed) for row in scales]
    fits += [(row.scale, "chosen again", row.chosen_again) for row in scales]
    yield from table(
        f"Smearing, {where}",
        (
            {"Scale": f"{scale:g}", "Point": kind}
            | _point(fit.softdrop)
            | (_parameters(fit) if fit.valid else {"π_g": "collapsed"})
            | score_texts(fit)
            for scale, kind, fit in fits
        ),
    )
    if bin.imbalance and (heavy := bin.imbalance.heavy_flavour):
        rows = ({"Jets": k} | _parameters(fit) | score_texts(fit) for k, fit in heavy.fits.items())
        yield from table(f"The mixture with and without c and b jets, {where}", rows)
        yield from table(f"The mixture's tags by flavour, {where}", flavour_rows(heavy.flavours))
    themes = bin.themes.fits if bin.themes else []
    yield from table(
        f"Number of themes, {where}",
        (
            {
                "Themes": str(fit.themes),
                "ΔBIC": f"{fit.bic - min(other.bic for other in themes):.1f}",
                "ΔAIC": f"{fit.aic - min(other.aic for other in themes):.1f}",
                "KL": f"{fit.goodness.kl:.5f}",
                "Rates": ", ".join(f"{rate:.2f}" for rate in fit.rates),
                "Weights": ", ".join(f"{weight:.2f}" for weight in fit.weights),
            }
            for fit in themes
        ),
    )


def details(results: ResultsDocument) -> Iterator[Table]:
    yield from table(
        "Goodness of the Poisson mixture",
        (
            {
                "Bin": bin_name(bin),
                "Jets": name,
                "KL": f"{found.kl:.4f}",
                "Hellinger": f"{found.hellinger:.4f}",
                "χ² / ndf": f"{found.chi2:.1f} / {found.ndf}",
                "p": number(found.p_value, ".2g"),
            }
            for bin in results.bins
            if bin.mixture and bin.mixture.valid
            for name, found in (("fitted", bin.mixture.goodness), ("test", bin.test_goodness))
            if found
        ),
    )
    bin = main_bin(results)
    if bin.mixture and bin.mixture.valid:
        yield from table(
            f"The mixture by each method, {bin_name(bin)}", _estimates(bin, bin.mixture)
        )
    yield from _studies(bin, bin_name(bin))
