"""Fits every bin of a job. The fits are given no truth label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from qg_root.config import Selection
from qg_root.files import plain
from qg_root.models.bin_fit import BinFit, complete, scan_bin
from qg_root.models.calibrated.fit import Calibration
from qg_root.outputs.model_file import Model, build_model
from qg_root.processors.histograms import TRAIN, Summary
from qg_root.processors.records import Records, Region
from qg_root.stages.calibrating import calibrate, known_fractions
from qg_root.stages.job import Job

POOLED = [Region(-1, Selection())]  # all samples together


@dataclass(frozen=True)
class Fitted:
    records: Records
    summary: Summary
    fits: tuple[BinFit, ...]
    calibration: Calibration | None = None


def scan_bins(job: Job, records: Records, summary: Summary) -> Fitted:
    """The mixture by EM at each of the recorded points, and the choice among them."""
    train = summary.data[:, TRAIN]
    fits = [
        scan_bin(bin, records.recipe.points, train[index].trimmed())
        for index, bin in enumerate(job.workers.track("Fitting mixtures", summary.binning.bins))
    ]
    return Fitted(records, summary, tuple(fits))


def complete_bins(job: Job, fitted: Fitted) -> Fitted:
    """Add RooFit's fit and the posterior at each bin's chosen point."""
    fits = [
        complete(fit, index, job.config.fit, job.radius, job.config.seed)
        for index, fit in enumerate(job.workers.track("Sampling posteriors", fitted.fits))
    ]
    return replace(fitted, fits=tuple(fits))


def fit_bins(job: Job, records: Records, summary: Summary) -> Fitted:
    fitted = scan_bins(job, records, summary)
    if job.config.fit.tagger == "calibrated":
        sum_w = summary.binning.weights.sum_w[..., 0]
        known = known_fractions(job.config, summary.binning.bins)
        fits, calibration = calibrate(job, summary.draw, fitted.fits, sum_w, known)
        fitted = replace(fitted, fits=fits, calibration=calibration)
    fitted = complete_bins(job, fitted)
    drowned = {jet.bin for jet in job.heavy_jets}
    fits = tuple(
        replace(fit, lund_problem="one event's weight outweighs the other jets")
        if fit.problem and index in drowned
        else fit
        for index, fit in enumerate(fitted.fits)
    )
    return replace(fitted, fits=fits)


def make_model(job: Job, records: Records, fits: Sequence[BinFit]) -> Model:
    source = max(records.sources, key=lambda source: source.file.entries > 0)
    layout = source.layout
    # Where all files hold the same samples, a selection tells a new jet's sample. Else nothing can.
    regions = [job.regions[source.file.path] for source in records.sources]
    shared = regions[0] if all(listed == regions[0] for listed in regions) else POOLED
    recipe: dict[str, Any] = plain(records.recipe)
    for key in ("points", "features", "extras"):
        del recipe[key]
    recipe["charges"] = any(fit.lund and fit.lund.without_charge for fit in fits)
    samples = [
        {
            "name": name,
            "selection": sample.selection,
            "files": [
                source.file.identity
                for source, listed in zip(records.sources, regions, strict=True)
                if Region(index, sample.selection) in listed
            ],
        }
        for index, (name, sample) in enumerate(job.config.input.named_samples.items())
    ]
    reading = plain(source.file.reading.model_copy(update={"jets": source.file.jets}))
    # Files to be tagged need no labels.
    for columns in (layout, reading.get("columns", {"jets": {}})):
        columns["jets"] = {k: name for k, name in columns["jets"].items() if "flavour" not in k}
    preparation = {
        "jet_radius": job.jet_radius,
        "reading": reading,
        "layout": layout,
        "recipe": recipe | {"regions": shared},
        "test_fraction": job.config.fit.test_fraction,
        "samples": samples,
    }
    return build_model(fits, preparation)
