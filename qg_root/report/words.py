"""The answer in plain words."""

from collections.abc import Iterator, Mapping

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


def _fraction(results: Section, index: int) -> str:
    """A sample's gluon fraction, and the jets that it speaks of."""
    sample = results["samples"][index]
    where = f" in {sample['name']}" * (len(results["samples"]) > 1)
    bins = [bin for bin in results["bins"] if bin["samples"][index]["gluon_fraction"]]
    if not bins:
        return f"not fitted{where}"
    jets = sum(bin["samples"][index]["jets"] for bin in bins)
    ranges = {
        key: [min(bin[key][0] for bin in bins), max(bin[key][1] for bin in bins)]
        for key in ("pt", "abs_y")
    }
    return (
        f"{fraction_text(sample['gluon_fraction'])}{where}, for {jets:,} jets of {bin_name(ranges)}"
    )


def _run(results: Section) -> Iterator[str]:
    samples = results["samples"]
    if any(sample["gluon_fraction"] for sample in samples):
        each = (_fraction(results, index) for index in range(len(samples)))
        yield f"The gluon fraction is {'. It is '.join(each)}."
    for sample in samples:
        where, checked = f" of {sample['name']}" * (len(samples) > 1), sample["validation"]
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
