"""Fits every bin of a job. The fits are given no truth label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from qg_root.config import Selection
from qg_root.files import plain
from qg_root.models.bin_fit import BinFit, complete, scan_bin
from qg_root.models.lund import fit_lund
from qg_root.models.lund.types import TrainingJets
from qg_root.native import load_core
from qg_root.outputs.model_file import Model, build_model
from qg_root.processors.histograms import TRAIN, Draw, Summary
from qg_root.processors.records import Records, Region
from qg_root.stages.job import Job

POOLED = [Region(-1, Selection())]  # all samples together


@dataclass(frozen=True)
class Fitted:
    records: Records
    summary: Summary
    fits: tuple[BinFit, ...]


def scan_bins(job: Job, records: Records, summary: Summary) -> Fitted:
    """The mixture by EM at each of the recorded points, and the choice among them."""
    train = summary.pooled(summary.data[:, :, TRAIN])
    fits = [
        scan_bin(bin, records.recipe.points, train[index].trimmed())
        for index, bin in enumerate(job.workers.track("Fitting mixtures", summary.binning.bins))
    ]
    return Fitted(records, summary, tuple(fits))


def training_jets(draw: Draw, fits: Sequence[BinFit]) -> TrainingJets:
    """The drawn jets, less their labels."""
    columns = np.array([fit.chosen for fit in fits])[draw.bin]
    return TrainingJets(
        feature_names=load_core().FEATURES,
        features=draw.features,
        nsd=draw.counts[np.arange(columns.size), columns].astype(np.int16),
        pt=draw.jets["pt"].astype(float),
        abs_y=draw.jets["abs_y"].astype(float),
        weight=draw.jets["weight"].copy(),
        sample=draw.jets["sample"].astype(np.intp),
        bin=draw.bin,
        event=draw.jets["event_key"].copy(),
    )


def calibrate(job: Job, draw: Draw, fits: Sequence[BinFit], samples: int) -> tuple[BinFit, ...]:
    """Add the calibrated tagger, fitted to the draw's training jets."""
    jets = training_jets(draw[~draw.held_out], fits)
    # The matrices are small, and sums in one order give one result on any number of cores.
    with threadpool_limits(1):
        outcomes = fit_lund(jets, bins=len(fits), samples=samples, features=job.config.fit.features)
    return tuple(fit.with_lund(outcome) for fit, outcome in zip(fits, outcomes, strict=True))


def complete_bins(job: Job, fitted: Fitted) -> Fitted:
    """Add RooFit's fit and the posterior at each bin's chosen point."""
    fits = [
        complete(fit, index, job.config.fit, job.radius, job.config.seed)
        for index, fit in enumerate(job.workers.track("Sampling posteriors", fitted.fits))
    ]
    return replace(fitted, fits=tuple(fits))


def fit_bins(job: Job, records: Records, summary: Summary) -> Fitted:
    fitted = complete_bins(job, scan_bins(job, records, summary))
    if job.config.fit.tagger == "poisson":
        return fitted
    return replace(fitted, fits=calibrate(job, summary.draw, fitted.fits, len(job.samples)))


def make_model(job: Job, records: Records, fits: Sequence[BinFit]) -> Model:
    source = max(records.sources, key=lambda source: source.file.entries > 0)
    layout = source.layout
    # Where all files hold the same samples, a selection tells a new jet's sample. Else nothing can.
    regions = [job.regions[source.file.path] for source in records.sources]
    shared = regions[0] if all(listed == regions[0] for listed in regions) else POOLED
    recipe: dict[str, Any] = plain(records.recipe)
    for key in ("points", "features", "extras"):
        del recipe[key]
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
