"""The tables of the terminal, the page and the notebook."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from qg_root.report.labels import (
    SYMBOLS,
    Section,
    bin_name,
    interval,
    jets_in,
    main_bin,
    number,
    with_error,
)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]


def _table(title: str, rows: Iterable[dict[str, str]]) -> Iterator[Table]:
    """Nothing if there are no rows; and no column that is empty throughout."""
    listed = list(rows)
    header = list(dict.fromkeys(k for row in listed for k, v in row.items() if v not in ("", "–")))
    if listed:
        yield Table(title, header, [[row.get(key, "–") for key in header] for row in listed])


def _parameters(values: Section, errors: Section | None = None) -> dict[str, str]:
    return {
        symbol: number(values[key]) + (f" ± {number(errors[key])}" if errors else "")
        for key, symbol in SYMBOLS.items()
    }


def _scores(found: Section | None) -> dict[str, str]:
    return {"Accuracy": with_error(found, "accuracy"), "AUC": with_error(found, "auc")}


def _point(point: Section) -> dict[str, str]:
    return {"z_cut, β": f"{point['z_cut']:g}, {point['beta']:g}"}


def _mixture_row(bin: Section) -> dict[str, str]:
    row = {"Bin": bin_name(bin), "Jets": f"{jets_in(bin):,}"} | _point(bin["softdrop"])
    if "mixture" not in bin:
        sums = [sample["histogram"]["sum_w"] for sample in bin["samples"]]
        means = (np.arange(len(w)) @ w / sum(w) if sum(w) else None for w in sums)
        return row | {"Mean nSD": ", ".join(map(number, means))}
    if not bin["mixture"]["valid"]:
        return row | {"π_g": "no fit"}
    mixture = bin["mixture"]
    row |= _parameters(mixture, mixture["errors"]) | {"KL": f"{mixture['goodness']['kl']:.4f}"}
    return row | _scores((bin.get("poisson_validation") or {}).get("mle"))


def _by_sample(results: Section) -> Iterator[tuple[dict[str, str], Section, Section]]:
    names = [sample["name"] for sample in results["samples"]]
    for bin in results["bins"]:
        for name, sample in zip(names, bin["samples"], strict=True):
            yield {"Bin": bin_name(bin), "Sample": name * (len(names) > 1)}, bin, sample


def _fraction(fraction: Section | None) -> dict[str, str]:
    outer = interval(fraction, "_95")
    return {
        "Gluon fraction": number((fraction or {}).get("value")),
        "68% interval" if outer else "Interval": interval(fraction),
        "95% interval": outer,
    }


def _tagger_tables(results: Section) -> Iterator[Table]:
    fitted = [(row, sample) for row, _, sample in _by_sample(results) if sample.get("fit")]
    yield from _table(
        "Uncertainty of the gluon fraction by source, in standard deviations",
        (
            row
            | {name: number(error) for name, error in sample["gluon_fraction"]["sources"].items()}
            for row, sample in fitted
        ),
    )
    yield from _table(
        "Goodness of the calibrated tagger's fit",
        (
            row
            | {"χ² / ndf": "{chi2:.1f} / {ndf:.1f}".format(**sample["fit"])}
            | {"p": number(sample["fit"]["p_value"], ".2g"), "Flags": ", ".join(sample["flags"])}
            for row, sample in fitted
        ),
    )


def summary_tables(results: Section) -> Iterator[Table]:
    if results["command"] == "compare":
        yield from _comparison(results)
        return
    yield from _table(
        "Calibrated tagger",
        (
            row
            | {"Jets": f"{sample['jets']:,}"}
            | _fraction(sample["gluon_fraction"])
            | {"True": number((sample["validation"] or {}).get("gluon_fraction"))}
            | _scores(sample["validation"])
            for row, bin, sample in _by_sample(results)
            if bin.get("lund") and sample["jets"]
        ),
    )
    title = "Poisson mixture (π_g is its weight, not the gluon fraction)"
    yield from _table(
        "nSD" if results["command"] == "count" else title,
        (_mixture_row(bin) for bin in results["bins"] if jets_in(bin)),
    )


def _comparison(results: Section) -> Iterator[Table]:
    yield from _table(
        "Posterior means",
        (
            {"Bin": bin_name(bin), "Run": run["name"]}
            | _point(bin["softdrop"])
            | _parameters(fit["posterior"]["mean"], fit["posterior"]["std"])
            for bin in results["bins"]
            for run, fit in zip(results["runs"], bin["comparison"]["runs"], strict=True)
        ),
    )


def _estimates(bin: Section) -> Iterator[dict[str, str]]:
    checked = bin.get("poisson_validation") or {}

    def row(method: str, values: Section, errors: Section | None, key: str = "") -> dict[str, str]:
        found = checked.get(key) or {}
        rejection = {"1/ε_g at ε_q = 50%": number(found.get("rejection"), ".1f")}
        return {"Method": method} | _parameters(values, errors) | _scores(found) | rejection

    yield row("MLE by EM", bin["mixture"], bin["mixture"]["errors"], "mle")
    if "roofit" in bin:
        yield row("MLE by RooFit", bin["roofit"], bin["roofit"]["errors"])
    if "svi" in bin:
        yield row("MLE by SVI", bin["svi"], None)
    if found := bin.get("posterior"):
        yield row("MAP", found["map"], None)
        yield row("Posterior mean", found["mean"], found["std"], "posterior")
    for name, found in (bin.get("bayes") or {}).get("priors", {}).items():
        yield row(f"Posterior mean, {name} prior", found["mean"], found["std"])


def _flavours(flavours: Section, **first: str) -> Iterator[dict[str, str]]:
    for name, rates in flavours.items():
        yield first | {
            "Flavour": name,
            "Share": number(rates["share"]),
            "Mean nSD": number(rates.get("mean_nsd"), ".2f"),
            "Mean P(quark)": number(rates["mean_p_quark"]),
            "Called a quark": number(rates["called_quark"]),
        }


def _study_tables(bin: Section, where: str) -> Iterator[Table]:
    yield from _table(
        f"Smearing, {where}",
        (
            {"Scale": f"{row['scale']:g}", "Point": key.replace("_", " ")}
            | _point(row[key]["softdrop"])
            | (_parameters(row[key]) if row[key]["valid"] else {"π_g": "collapsed"})
            | _scores(row[key])
            for key in ("fixed", "chosen_again")
            for row in (bin.get("smearing") or {}).get("scales", ())
        ),
    )
    if heavy := (bin.get("imbalance") or {}).get("heavy_flavour"):
        fits = ({"Jets": k} | _parameters(fit) | _scores(fit) for k, fit in heavy["fits"].items())
        yield from _table(f"The mixture with and without c and b jets, {where}", fits)
        yield from _table(f"The mixture's tags by flavour, {where}", _flavours(heavy["flavours"]))
    themes = (bin.get("themes") or {}).get("fits", ())
    yield from _table(
        f"Number of themes, {where}",
        (
            {
                "Themes": str(fit["themes"]),
                "ΔBIC": f"{fit['bic'] - min(f['bic'] for f in themes):.1f}",
                "ΔAIC": f"{fit['aic'] - min(f['aic'] for f in themes):.1f}",
                "KL": f"{fit['goodness']['kl']:.5f}",
                "Rates": ", ".join(f"{rate:.2f}" for rate in fit["rates"]),
                "Weights": ", ".join(f"{weight:.2f}" for weight in fit["weights"]),
            }
            for fit in themes
        ),
    )


def detail_tables(results: Section) -> Iterator[Table]:
    if results["command"] in ("count", "compare"):
        return
    yield from _tagger_tables(results)
    yield from _table(
        "Working points, estimated from the data alone",
        (
            {
                "Bin": bin_name(bin),
                "Cut": f"qg_llr ≥ {point['llr']:.3f}",
                "Quark efficiency": "{quark_efficiency:.2f} ± {quark_efficiency_error:.3f}".format(
                    **point
                ),
                "Gluon mistag rate": "{gluon_mistag:.3f} ± {gluon_mistag_error:.3f}".format(
                    **point
                ),
            }
            for bin in results["bins"]
            for point in (bin.get("lund") or {}).get("working_points", ())
        ),
    )
    samples = results["samples"]
    yield from _table(
        "Tags by true flavour, on test jets",
        (
            row
            for sample in samples
            if sample.get("validation")
            for row in _flavours(
                sample["validation"]["flavours"], Sample=sample["name"] * (len(samples) > 1)
            )
        ),
    )
    yield from _table(
        "Goodness of the Poisson mixture",
        (
            {
                "Bin": bin_name(bin),
                "Jets": name,
                "KL": f"{found['kl']:.4f}",
                "Hellinger": f"{found['hellinger']:.4f}",
                "χ² / ndf": f"{found['chi2']:.1f} / {found['ndf']}",
                "p": number(found["p_value"], ".2g"),
            }
            for bin in results["bins"]
            for name, found in (
                ("fitted", bin["mixture"]["goodness"]),
                ("test", bin["test_goodness"]),
            )
            if found and bin["mixture"]["valid"]
        ),
    )
    bin = main_bin(results)
    if bin["mixture"]["valid"]:
        yield from _table(f"The mixture by each method, {bin_name(bin)}", _estimates(bin))
    yield from _study_tables(bin, bin_name(bin))
