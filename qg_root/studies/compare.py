"""Two runs side by side: data against a generator, or one tune against another."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import chdtrc

from qg_root.config import SoftDrop
from qg_root.errors import UserError
from qg_root.models.goodness import hellinger, kl_divergence
from qg_root.models.histogram import Floats, Histogram
from qg_root.models.mixture import fit_mixture, log_density
from qg_root.models.posterior import sample_posterior
from qg_root.outputs import sections
from qg_root.outputs.folder import open_folder
from qg_root.outputs.results import Results
from qg_root.outputs.sections import Section
from qg_root.report.labels import point_of
from qg_root.report.page import write_report

MIN_OVERLAP = 0.8  # automatic bins end where the jets do, so two runs' edges differ a little


def _overlap(a: Section, b: Section) -> float:
    def shared(one: list[float], other: list[float]) -> float:
        low, high = sorted([one[0], other[0]]), sorted([one[1], other[1]])
        return (high[0] - low[1]) / (high[1] - low[0])

    return min(shared(a["pt"], b["pt"]), shared(a["abs_y"], b["abs_y"]))


def _histograms(bin: Section) -> dict[SoftDrop, Mapping[str, Any]]:
    """At every point that the run has, its own first."""
    found = {SoftDrop(**bin["softdrop"]): bin["mixture"]["histogram"]}
    for row in bin.get("scan", {}).get("points", ()):
        found[point_of(row)] = row["histogram"]
    return found


def _at_point(bin: Section, point: SoftDrop) -> Section | None:
    """The run's own fit or, at another point of its grid, a new one with uniform priors."""
    if point == SoftDrop(**bin["softdrop"]):
        return {key: bin[key] for key in ("mixture", "posterior")}
    stored = _histograms(bin)[point]
    fit = fit_mixture(Histogram(np.array(stored["sum_w"]), np.array(stored["sum_w2"])))
    if fit.problem:
        return None
    posterior = sections.posterior(sample_posterior(fit), fit.histogram.length)
    return {"mixture": sections.mixture(fit), "posterior": posterior}


def _distances(first: Floats, second: Floats) -> Section:
    """Between two posteriors' draws, and between their predictive densities."""
    shift = second.mean(0) - first.mean(0)
    covariance = np.cov(first.T) + np.cov(second.T)
    chi2 = shift @ np.linalg.solve(covariance, shift)
    length = int(4 * max(first.max(), second.max())) + 30
    p, q = (np.exp(log_density(draws, length)).mean(0) for draws in (first, second))
    return {
        "pulls": sections.named(shift / np.sqrt(np.diag(covariance))),
        "chi2": chi2,
        "p_value": chdtrc(3, chi2),
        "kl": kl_divergence(p, q),
        "hellinger": hellinger(p, q),
    }


def _compare_bin(a: Section, b: Section) -> Section | None:
    own = (SoftDrop(**a["softdrop"]), SoftDrop(**b["softdrop"]))
    for point in (p for p in own if p in _histograms(a) and p in _histograms(b)):
        first, second = _at_point(a, point), _at_point(b, point)
        if first and second:
            draws = (np.array(run["posterior"]["draws"]) for run in (first, second))
            comparison = {"runs": [first, second]} | _distances(*draws)
            return {"pt": a["pt"], "abs_y": a["abs_y"], "softdrop": point, "comparison": comparison}
    return None


def compare_runs(first: str | PathLike[str], second: str | PathLike[str], output: Path) -> Results:
    """Compare the bins that two runs share, into `output`/compare."""
    runs = [Results.load(first), Results.load(second)]
    if runs[0].get("radius") != runs[1].get("radius"):
        raise UserError(f"{first} and {second} differ in R0; compare runs of one radius")
    fitted = [[bin for bin in run["bins"] if bin.get("posterior")] for run in runs]
    pairs = [(a, b) for a in fitted[0] for b in fitted[1] if _overlap(a, b) > MIN_OVERLAP]
    bins = [bin for pair in pairs if (bin := _compare_bin(*pair))]
    if not bins:
        raise UserError(
            f"{first} and {second} share no bin with a valid fit at one SoftDrop point; "
            "run both with the same bins and softdrop"
        )
    names = [Path(run["output"]).name for run in runs]
    if names[0] == names[1]:
        names = [str(first), str(second)]
    with open_folder(output.absolute(), "compare", []) as folder:
        results = Results.new(
            command="compare",
            output=str(folder.path),
            radius=runs[0]["radius"],
            runs=[{"name": n, "config": r["config"]} for n, r in zip(names, runs, strict=True)],
            inputs=[*runs[0]["inputs"], *runs[1]["inputs"]],
            notes=[],
            bins=bins,
        )
        results.save(folder.stage)
        write_report(results, folder.stage)
    return results
