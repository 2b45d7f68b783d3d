"""From a job's jets to its model, fitted anew or kept from `fit.model`."""

from collections.abc import Sequence
from dataclasses import dataclass

from qg_root import native
from qg_root.jobs.bin_results import describe_bins
from qg_root.jobs.fitting import fit_bins
from qg_root.jobs.frozen import refit
from qg_root.jobs.job import Job
from qg_root.jobs.make_model import describe_bin, make_model
from qg_root.jobs.provenance import bin_samples
from qg_root.models.binning import Bin
from qg_root.models.calibrated.fit import Calibration
from qg_root.native import release_memory
from qg_root.outputs.model_file import Model
from qg_root.processors.histograms import Summary
from qg_root.processors.records import Records
from qg_root.processors.tagging import Tagger
from qg_root.schema.results import BinResult


@dataclass(frozen=True)
class Trained:
    model: Model
    records: Records
    summary: Summary
    calibration: Calibration | None
    bins: list[BinResult]  # without their taggers
    roofits: Sequence["native.io.MixtureFit"] = ()

    @property
    def tagger(self) -> Tagger:
        return Tagger(self.model.text, self.model.digest, self.model.points)

    @property
    def columns(self) -> list[int]:
        """Of each bin's SoftDrop point, among those that are recorded."""
        return [self.records.recipe.points.index(point) for point in self.model.points]


def _frozen(job: Job, earlier: Model) -> Trained:
    records, summary, calibration = refit(job, earlier)
    bins = [
        bin if isinstance(tagger, str) else bin.model_copy(update={"lund": tagger})
        for bin, tagger in zip(earlier.content.bins, calibration.taggers, strict=True)
    ]
    results = [
        BinResult(
            pt=bin.pt,
            abs_y=bin.abs_y,
            softdrop=bin.softdrop,
            samples=bin_samples(summary.binning, index),
            problem=bin.problem if summary.binning.jets[index].any() else None,
        )
        for index, bin in enumerate(bins)
    ]
    return Trained(make_model(job, records, bins), records, summary, calibration, results)


def train(job: Job, bins: Sequence[Bin] = ()) -> Trained:
    if job.config.fit.model:
        return _frozen(job, Model.load(job.config.fit.model))
    # Features are recorded for either tagger, so that a change of fit reads no constituents.
    records, summary = job.measure(job.recipe(job.points, features=True), bins)
    fitted = fit_bins(job, records, summary)
    release_memory()
    model = make_model(job, records, [describe_bin(fit) for fit in fitted.fits])
    roofits = [fit.roofit.fit for fit in fitted.fits if fit.roofit]
    return Trained(model, records, summary, fitted.calibration, describe_bins(fitted), roofits)
