"""Fits every bin of a job. The fits are given no truth label."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from qg_root.jobs.job import Job, Setting
from qg_root.jobs.tagger_fit import (
    add_taggers,
    calibrate_bins,
    known_fractions,
    training_jets,
    varied_jets,
)
from qg_root.models.bin_fit import BinFit, complete, scan_bin
from qg_root.models.calibrated.fit import Calibration
from qg_root.models.poisson.posterior import sample_posterior
from qg_root.native import release_memory
from qg_root.processors.histograms import TRAIN, Summary
from qg_root.processors.records import Records
from qg_root.support.progress import unpacked


@dataclass(frozen=True)
class Fitted:
    records: Records
    summary: Summary
    fits: tuple[BinFit, ...]
    calibration: Calibration | None = None


def _start_scans(job: Setting, records: Records, summary: Summary) -> Iterator[BinFit]:
    train, points = summary.data[:, TRAIN], records.recipe.points
    items = [
        (bin, points, train[index].trimmed()) for index, bin in enumerate(summary.binning.bins)
    ]
    return job.workers.compute("Fitting mixtures", partial(unpacked, scan_bin), items)


def scan_bins(job: Setting, records: Records, summary: Summary) -> Fitted:
    """The mixture by EM at each of the recorded points, and the choice among them."""
    return Fitted(records, summary, tuple(_start_scans(job, records, summary)))


def complete_bins(job: Setting, fitted: Fitted) -> Fitted:
    """Add RooFit's fit and the posterior at each bin's chosen point."""
    settings = job.config.fit
    items = [
        (fit.mixture, fit.prior(settings.priors, job.radius))
        for fit in fitted.fits
        if not fit.mixture_problem
    ]
    task = partial(unpacked, partial(sample_posterior, seed=job.config.seed))
    posteriors = iter(list(job.workers.compute("Sampling posteriors", task, items)))
    fits = [
        fit
        if fit.mixture_problem
        else complete(fit, index, next(posteriors), svi=settings.svi, roofit=isinstance(job, Job))
        for index, fit in enumerate(fitted.fits)
    ]
    return replace(fitted, fits=tuple(fits))


def _with_calibrated_taggers(job: Setting, records: Records, summary: Summary) -> Fitted:
    binning, subsample = summary.binning, summary.subsample.training
    jets = training_jets(subsample, job.jet_radius)
    known = known_fractions(job.config.fit.known_fractions, job.samples, binning.bins)
    sum_w, varied = binning.weights.sum_w[..., 0], varied_jets(job, records, binning)
    scans = _start_scans(job, records, summary)  # for the helpers, whenever they would wait
    calibration = calibrate_bins(job, jets, binning.bins, sum_w, known, varied)
    release_memory()
    fits = add_taggers(job, subsample, list(scans), calibration)
    return Fitted(records, summary, fits, calibration)


def fit_bins(job: Setting, records: Records, summary: Summary) -> Fitted:
    first = _with_calibrated_taggers if job.config.fit.tagger == "calibrated" else scan_bins
    fitted = first(job, records, summary)
    fitted = complete_bins(job, fitted)
    drowned = {jet.bin for jet in job.heavy_jets}
    fits = tuple(
        replace(fit, lund_problem="one event's weight outweighs the other jets")
        if fit.problem and index in drowned
        else fit
        for index, fit in enumerate(fitted.fits)
    )
    return replace(fitted, fits=fits)
