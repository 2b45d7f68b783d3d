"""Adds the taggers to a run's results, and sets their tags beside the truth labels."""

import numpy as np

from qg_root.jobs.training import Trained
from qg_root.models.binning import Binning
from qg_root.models.calibrated.fractions import Fractions
from qg_root.models.validation import validate_tags
from qg_root.processors.tally import TagHistograms
from qg_root.schema.results import Covariance, ResultsDocument
from qg_root.schema.validation import Validation

MOST_BY_SOURCE = 200  # fractions, above which only their total covariance is stored


def _covariance(fractions: Fractions) -> Covariance:
    by_source = fractions.sources if fractions.bin.size <= MOST_BY_SOURCE else {}
    return Covariance(
        bin=fractions.bin.tolist(),
        sample=fractions.sample.tolist(),
        total=fractions.covariance.round(9),
        sources={name: source.matrix.round(9) for name, source in by_source.items()},
    )


def add_tagger_results(results: ResultsDocument, trained: Trained) -> None:
    for bin, fit in zip(results.bins, trained.model.content.bins, strict=True):
        bin.lund, bin.poisson = fit.lund, fit.poisson
        if fit.lund:
            for sample, own, judged in zip(
                bin.samples, fit.lund.fractions, fit.lund.fits, strict=True
            ):
                sample.gluon_fraction, sample.fit = own, judged
                sample.flags = judged.flags if judged else ["not_fitted"] * bool(sample.jets)
    if (calibration := trained.calibration) and (fractions := calibration.fractions):
        results.features, results.ties = calibration.features, calibration.ties
        results.covariance = _covariance(fractions)
        sum_w = np.abs(trained.summary.binning.weights.sum_w[fractions.bin, fractions.sample, 0])
        for entry, (index, number) in enumerate(fractions.by_entry):
            shifts = {name: float(own[entry]) for name, own in fractions.shifts.items()}
            results.bins[index].samples[number].fraction_shifts = shifts or None
        for index in np.unique(fractions.sample):
            overall = fractions.average(sum_w * (fractions.sample == index))
            results.samples[index].gluon_fraction = overall


def add_validation(results: ResultsDocument, binning: Binning, tally: TagHistograms) -> None:
    scales, totals = binning.weights.effective_scale, tally.in_bin(0).scaled(0)
    for index, bin in enumerate(results.bins):
        tags = tally.in_bin(index)
        totals += tags
        bin.validation = validate_tags(tags.scaled(scales[index]).sum())
        for number, sample in enumerate(bin.samples):
            if found := validate_tags(tags[number]):
                sample.validation = Validation(gluon_fraction=found.gluon_fraction).scored(found)
    for number, overall in enumerate(results.samples):
        overall.validation = validate_tags(totals[number])
