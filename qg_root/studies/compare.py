"""Two runs side by side: data against a generator, or one tune against another."""

from os import PathLike
from pathlib import Path

import numpy as np
from scipy.special import chdtrc

from qg_root.jobs.bin_results import describe_mixture, describe_posterior, named
from qg_root.jobs.provenance import new_results
from qg_root.models.histogram import Histogram
from qg_root.models.poisson.goodness import hellinger, kl_divergence
from qg_root.models.poisson.mixture import fit_mixture, log_density
from qg_root.models.poisson.posterior import sample_posterior
from qg_root.outputs.folder import open_folder
from qg_root.outputs.results import Results
from qg_root.report.page import write_report
from qg_root.schema.config import SoftDrop
from qg_root.schema.errors import UserError
from qg_root.schema.results import BinResult
from qg_root.schema.studies import ComparedFit, ComparedRun, Comparison

MIN_OVERLAP = 0.8  # automatic bins end where the jets do, so two runs' edges differ a little


def _overlap(a: BinResult, b: BinResult) -> float:
    def shared(one: tuple[float, float], other: tuple[float, float]) -> float:
        low, high = sorted([one[0], other[0]]), sorted([one[1], other[1]])
        return (high[0] - low[1]) / (high[1] - low[0])

    return min(shared(a.pt, b.pt), shared(a.abs_y, b.abs_y))


def _at_point(bin: BinResult, point: SoftDrop) -> ComparedFit | None:
    """The run's own fit or, at another point of its grid, a new one with uniform priors."""
    if point == bin.softdrop and bin.mixture and bin.posterior:
        return ComparedFit(mixture=bin.mixture, posterior=bin.posterior)
    for row in bin.scan.points if bin.scan else ():
        if row.softdrop == point and row.valid:
            fit = fit_mixture(Histogram(row.histogram.sum_w, row.histogram.sum_w2))
            posterior = describe_posterior(sample_posterior(fit), fit.histogram.length)
            return ComparedFit(mixture=describe_mixture(fit), posterior=posterior)
    return None


def _distances(one: ComparedFit, other: ComparedFit) -> Comparison:
    """Between two posteriors' draws, and between their predictive densities."""
    first, second = np.asarray(one.posterior.draws), np.asarray(other.posterior.draws)
    shift = second.mean(0) - first.mean(0)
    covariance = np.cov(first.T) + np.cov(second.T)
    chi2 = shift @ np.linalg.solve(covariance, shift)
    length = int(4 * max(first.max(), second.max())) + 30
    p, q = (np.exp(log_density(draws, length)).mean(0) for draws in (first, second))
    return Comparison(
        runs=(one, other),
        pulls=named(shift / np.sqrt(np.diag(covariance))),
        chi2=chi2,
        p_value=chdtrc(3, chi2),
        kl=kl_divergence(p, q),
        hellinger=hellinger(p, q),
    )


def _compare_bin(a: BinResult, b: BinResult) -> BinResult | None:
    """At either run's own point or, failing those, the first run's valid ones by their gain."""
    rows = sorted(a.scan.points if a.scan else (), key=lambda row: -row.gain)
    for point in (a.softdrop, b.softdrop, *(row.softdrop for row in rows)):
        if (second := _at_point(b, point)) and (first := _at_point(a, point)):
            comparison = _distances(first, second)
            return BinResult(pt=a.pt, abs_y=a.abs_y, softdrop=point, comparison=comparison)
    return None


def compare_runs(first: str | PathLike[str], second: str | PathLike[str], output: Path) -> Results:
    """Compare the bins that two runs share, into `output`/compare."""
    runs = [Results.load(first).content, Results.load(second).content]
    if runs[0].radius != runs[1].radius:
        raise UserError(f"{first} and {second} differ in R0; compare runs of one radius")
    pairs = [(a, b) for a in runs[0].bins for b in runs[1].bins if _overlap(a, b) > MIN_OVERLAP]
    bins = [bin for pair in pairs if (bin := _compare_bin(*pair))]
    if not bins:
        raise UserError(
            f"{first} and {second} share no bin with a valid fit at one SoftDrop point; "
            "run both with the same bins and softdrop"
        )
    names = [Path(run.output).name for run in runs]
    if names[0] == names[1]:
        names = [str(first), str(second)]
    with open_folder(output.absolute(), "compare", []) as folder:
        content = new_results("compare", str(folder.path), runs[0].radius, bins)
        content.inputs = [*runs[0].inputs, *runs[1].inputs]
        content.runs = [
            ComparedRun(name=name, config=run.config or {})
            for name, run in zip(names, runs, strict=True)
        ]
        results = Results(content)
        results.save(folder.stage)
        write_report(content, folder.stage)
    return results
