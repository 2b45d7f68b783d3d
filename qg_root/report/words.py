"""The answer in plain words, and whether it can be trusted."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from qg_root.report.labels import (
    Section,
    bin_name,
    fitted,
    fraction_text,
    main_bin,
    number,
    point_of,
    with_error,
)

ROOFIT_TOLERANCE = 0.2  # σ
POOR_KL = 0.01


@dataclass(frozen=True)
class Verdict:
    level: Literal["good", "caution", "failed"]
    headline: str
    reasons: list[str]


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


def _run(results: Section) -> Iterator[str]:
    for sample in results["samples"]:
        where = f" of {sample['name']}" if len(results["samples"]) > 1 else ""
        fraction, checked = sample["gluon_fraction"], sample["validation"]
        if fraction:
            bound = ": the data give no more than a bound" if fraction["bound"] else ""
            yield f"The gluon fraction{where} is {fraction_text(fraction)}{bound}."
        if checked and "auc" in checked:
            yield (
                f"Truth labels, which no fit saw, put the fraction{where} at "
                f"{checked['gluon_fraction']:.3f}; on test jets the AUC is "
                f"{with_error(checked, 'auc')} and the accuracy {with_error(checked, 'accuracy')}."
            )
    bins = fitted(results)
    if bins and not bins[0].get("lund"):
        mixture = main_bin(results)["mixture"]
        yield (
            f"At {bin_name(main_bin(results))} the Poisson mixture has π_g = {mixture['pi_g']:.3f} "
            f"± {mixture['errors']['pi_g']:.3f}. That is the mixture's weight, not the gluon "
            "fraction, and its probabilities are not calibrated."
        )
    yield jet_counts(results["jets"], "tagged")


def _scan(scan: Section) -> Iterator[str]:
    def describe(row: Section) -> str:
        return str(point_of(row)) + (
            f" (accuracy {row['accuracy']:.3f})" if "accuracy" in row else ""
        )

    chosen, lowest = (scan["points"][scan[key]] for key in ("chosen", "lowest_kl"))
    if chosen["valid"]:
        yield f"Of {len(scan['points'])} points, two themes gain most at {describe(chosen)}."
    yield f"The paper's rule, the lowest KL, would pick {describe(lowest)}; it is not used."
    if agreement := scan["agreement"]:
        yield (
            f"Accuracy's rank correlation over the grid is {agreement['gain']:+.2f} with the gain "
            f"and {agreement['kl']:+.2f} with KL, for which the paper expects a value near −1."
        )


def _studies(bin: Section) -> Iterator[str]:
    if bin.get("smearing"):
        first, *_, last = bin["smearing"]["scales"] * 2
        key, name = ("accuracy",) * 2 if "accuracy" in last["fixed"] else ("lambda_g", "λ_g")
        yield (
            f"Smearing by {last['scale']:g} σ₀ takes the {name} from {first['fixed'][key]:.3f} to "
            f"{last['fixed'][key]:.3f} at a fixed point, and to {last['chosen_again'][key]:.3f} "
            "with the point chosen again."
        )
    if bin.get("imbalance"):
        rows = [row for row in bin["imbalance"]["fractions"] if 0.2 <= row["true"] <= 0.8]
        poisson, calibrated = (
            number(max((abs(r[k]["value"] - r["true"]) for r in rows if r[k]), default=None), ".2f")
            for k in ("poisson", "calibrated")
        )
        yield (
            f"From 20% to 80% gluons, the mixture's π_g is off the true fraction by up to "
            f"{poisson}, and the calibrated fraction by up to {calibrated}."
        )
    if bin.get("bayes"):
        mixture, found = bin["mixture"], bin["posterior"]
        shift = max(
            abs(found["map"][key] - mixture[key]) / std for key, std in found["std"].items()
        )
        yield (
            f"The posterior has π_g = {found['mean']['pi_g']:.3f} ± {found['std']['pi_g']:.3f} "
            "(the mixture's weight, not the gluon fraction), and its mode is "
            f"{shift:.2f}σ from the MLE."
        )
    if bin.get("themes"):
        yield f"The Bayesian information criterion prefers {bin['themes']['best']} theme(s)."


def _comparison(results: Section) -> Iterator[str]:
    first, second = (run["name"] for run in results["runs"])
    for bin in results["bins"]:
        found = bin["comparison"]
        yield (
            f"At {bin_name(bin)} the posteriors of {first} and {second} "
            f"{'agree' if found['p_value'] > 0.003 else 'differ'} (χ² = {found['chi2']:.1f} for 3 "
            f"parameters); their predictive densities are {found['hellinger']:.3f} apart in "
            "Hellinger distance."
        )


def answer(results: Section) -> list[str]:
    match results["command"]:
        case "run":
            return list(_run(results))
        case "count":
            return [jet_counts(results["jets"], "counted and selected")]
        case "compare":
            return list(_comparison(results))
    bin = main_bin(results)
    where = [f"For the fullest bin, {bin_name(bin)}:"] * (len(results["bins"]) > 1)
    scanned = results["command"] in ("scan", "paper") and "scan" in bin
    return [*where, *(_scan(bin["scan"]) if scanned else ()), *_studies(bin)]


def _doubts(bin: Section) -> Iterator[str]:
    if bin.get("problem"):
        yield bin["problem"]
        return
    roofit = bin.get("roofit")
    if roofit and not (roofit["converged"] and roofit["distance_from_em"] < ROOFIT_TOLERANCE):
        yield "RooFit does not confirm the EM fit; check the histogram"
    if "mixture" in bin:
        quality = bin["mixture"]["goodness"]
        if quality["kl"] > POOR_KL and (quality["p_value"] or 0) < 1e-3:
            yield f"two Poissons describe nSD poorly (KL = {quality['kl']:.3f})"
    if any((sample.get("gluon_fraction") or {}).get("bound") for sample in bin.get("samples", ())):
        yield "the data only bound a gluon fraction; take the up and down variations seriously"


def input_doubts(doubts: Iterable[Section]) -> list[str]:
    """A sentence for each kind of doubt, about the first file that raises it."""
    by_flag: dict[str, list[Section]] = {}
    for doubt in doubts:
        by_flag.setdefault(doubt["flag"], []).append(doubt)
    return [
        f"{first['path']}: {first['text']}" + f" Likewise {len(rest)} more file(s)." * bool(rest)
        for first, *rest in by_flag.values()
    ]


def verdict(results: Section) -> Verdict:
    grouped: dict[str, list[str]] = {}
    for bin in results["bins"]:
        for doubt in _doubts(bin):
            grouped.setdefault(doubt, []).append(bin_name(bin))
    reasons = [f"{'; '.join(names)}: {doubt}." for doubt, names in grouped.items()]
    reasons += input_doubts(results.get("input_doubts", ()))
    reasons += [f"Skipped {skipped['reason']}" for skipped in results.get("skipped", ())]
    if results["command"] in ("count", "compare"):
        return Verdict("caution" if reasons else "good", "", reasons)
    if not fitted(results):
        return Verdict("failed", "No fit can be used, so no jet is tagged.", reasons)
    if reasons:
        return Verdict("caution", "The fits can be used, with these limits.", reasons)
    return Verdict("good", "In every bin the chosen fit converged and did not collapse.", [])


def notes(results: Section) -> list[str]:
    """Facts to know, which cast no doubt."""
    by_method = dict.fromkeys(bin["lund"]["note"] for bin in results["bins"] if bin.get("lund"))
    weights = dict.fromkeys(source["weight"] for source in results["inputs"] if source["weight"])
    weighted = [f"Jets are weighted by {', '.join(weights)}."] if weights else []
    rough = [
        "The χ² test tells nSD from two Poissons, which are a leading-log approximation. The "
        "mixture's errors are statistical only; the calibrated tagger does not rest on its shape."
    ] * any((bin["mixture"]["goodness"]["p_value"] or 0) < 1e-3 for bin in fitted(results))
    return [*results["notes"], *weighted, *rough, *filter(None, by_method)]
