"""The answer in plain words."""

from collections.abc import Iterator, Mapping

from qg_root.report import factor_words
from qg_root.report.labels import (
    bin_name,
    fitted,
    fraction_text,
    main_bin,
    number,
    range_name,
    score_texts,
)
from qg_root.schema.mixture import Scan, ScanPoint
from qg_root.schema.results import BinResult, ResultsDocument


def jet_counts(jets: Mapping[str, int], verb: str) -> str:
    others = {
        "no_constituents": "without constituents",
        "not_selected": "not selected",
        "outside_bins": "outside the bins",
        "no_fit": "in bins without a usable fit",
        "bad_jet": "with invalid momenta",
        "incomplete": "incomplete",
    }
    rest = ", ".join(f"{jets[key]:,} {words}" for key, words in others.items() if jets.get(key))
    return f"{jets['tagged']:,} of {jets['total']:,} jets are {verb}" + (
        f" ({rest})." if rest else "."
    )


def _fraction(results: ResultsDocument, index: int) -> str:
    """A sample's gluon fraction, and the jets that it speaks of."""
    sample = results.samples[index]
    where = f" in {sample.name}" * (len(results.samples) > 1)
    if not sample.gluon_fraction:
        return f"not fitted{where}"
    bins = [bin for bin in results.bins if bin.samples[index].gluon_fraction]
    jets = sum(bin.samples[index].jets for bin in bins)
    pt = min(bin.pt[0] for bin in bins), max(bin.pt[1] for bin in bins)
    abs_y = min(bin.abs_y[0] for bin in bins), max(bin.abs_y[1] for bin in bins)
    whose = f"for {jets:,} jets of {range_name(pt, abs_y)}"
    return f"{fraction_text(sample.gluon_fraction)}{where}, {whose}"


def _run(results: ResultsDocument) -> Iterator[str]:
    samples, bin = results.samples, main_bin(results)
    if any(sample.gluon_fraction for sample in samples):
        each = (_fraction(results, index) for index in range(len(samples)))
        yield f"The gluon fraction is {'. It is '.join(each)}."
    for sample in samples:
        where, checked = f" of {sample.name}" * (len(samples) > 1), sample.validation
        if checked and checked.auc is not None:
            scores = score_texts(checked)
            yield (
                f"Truth labels, which no fit saw, put the fraction{where} at "
                f"{checked.gluon_fraction:.3f}; on test jets the AUC is {scores['AUC']} and the "
                f"accuracy {scores['Accuracy']}."
            )
    if fitted(results) and bin.mixture and not bin.lund:
        yield (
            f"At {bin_name(bin)} the Poisson mixture has π_g = {bin.mixture.pi_g:.3f} "
            f"± {bin.mixture.errors.pi_g:.3f}. That is the mixture's weight, not the gluon "
            "fraction, and its probabilities are not calibrated."
        )


def _scan(scan: Scan) -> Iterator[str]:
    def describe(row: ScanPoint) -> str:
        return str(row.softdrop) + (
            "" if row.accuracy is None else f" (accuracy {row.accuracy:.3f})"
        )

    chosen, lowest = scan.points[scan.chosen], scan.points[scan.lowest_kl]
    if chosen.valid:
        yield f"Of {len(scan.points)} points, a second Poisson helps most at {describe(chosen)}."
    yield (
        f"The paper would take the point where the fit is closest to the data by the KL "
        f"divergence, which is {describe(lowest)}. That rule often picks a poor tagger."
    )
    if agreement := scan.agreement:
        yield (
            f"Over all points, accuracy has a rank correlation of {agreement['gain']:+.2f} with "
            f"the help from the second Poisson, and of {agreement['kl']:+.2f} with KL. The paper "
            "expects the second to be near −1."
        )


def _studies(bin: BinResult) -> Iterator[str]:
    if bin.smearing:
        first, last = bin.smearing.scales[0], bin.smearing.scales[-1]
        fits, labelled = (
            (first.fixed, last.fixed, last.chosen_again),
            last.fixed.accuracy is not None,
        )
        before, after, again = (number(fit.accuracy if labelled else fit.lambda_g) for fit in fits)
        yield (
            f"Smearing by {last.scale:g} σ₀ takes the {'accuracy' if labelled else 'λ_g'} from "
            f"{before} to {after} at a fixed point, and to {again} with the point chosen again."
        )
    if bin.imbalance:
        rows = [row for row in bin.imbalance.fractions if 0.2 <= row.true <= 0.8]
        poisson = max((abs(r.poisson.value - r.true) for r in rows if r.poisson), default=None)
        ours = max((abs(r.calibrated.value - r.true) for r in rows if r.calibrated), default=None)
        yield (
            f"From 20% to 80% gluons, the mixture's π_g is off the true fraction by up to "
            f"{number(poisson, '.2f')}, and the calibrated fraction by up to {number(ours, '.2f')}."
        )
    if bin.bayes and bin.mixture and (found := bin.posterior):
        parameters = zip(found.map.values, bin.mixture.values, found.std.values, strict=True)
        shift = max(abs(mode - mle) / std for mode, mle, std in parameters)
        yield (
            f"The posterior has π_g = {found.mean.pi_g:.3f} ± {found.std.pi_g:.3f} (the mixture's "
            f"weight, not the gluon fraction), and peaks {shift:.2f}σ from the best fit."
        )
    if bin.themes:
        yield f"The Bayesian information criterion prefers {bin.themes.best} Poisson(s)."


def _comparison(results: ResultsDocument) -> Iterator[str]:
    names = " and ".join(run.name for run in results.runs or ())
    for bin in results.bins:
        if found := bin.comparison:
            yield (
                f"At {bin_name(bin)} the posteriors of {names} "
                f"{'agree' if found.p_value > 0.003 else 'differ'} (χ² = {found.chi2:.1f} for 3 "
                f"parameters); their predictive densities are {found.hellinger:.3f} apart in "
                "Hellinger distance."
            )


def answer(results: ResultsDocument) -> list[str]:
    if results.scale_factors:
        return list(factor_words.answer(results, results.scale_factors))
    match results.command:
        case "run":
            return [*_run(results), jet_counts(results.jets or {}, "tagged")]
        case "fit_tagger":
            return list(_run(results))
        case "count":
            return [jet_counts(results.jets or {}, "counted and selected")]
        case "compare":
            return list(_comparison(results))
    bin = main_bin(results)
    where = [f"For the fullest bin, {bin_name(bin)}:"] * (len(results.bins) > 1)
    scanned = _scan(bin.scan) if bin.scan and results.command in ("scan", "paper") else ()
    return [*where, *scanned, *_studies(bin)]
