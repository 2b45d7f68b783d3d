"""Sets a job's fits beside its histograms and tags, for results.json. Labels enter only here."""

from typing import Any

import numpy as np

from qg_root.models.calibrated.demixing import class_weights
from qg_root.models.calibrated.types import Fraction
from qg_root.models.histogram import Floats, ratio
from qg_root.models.validation import GLUON, flavour_class
from qg_root.outputs import sections
from qg_root.outputs.sections import Section
from qg_root.processors.histograms import TEST
from qg_root.processors.tagging import Tally
from qg_root.stages.calibrating import training_jets
from qg_root.stages.fitting import Fitted
from qg_root.stages.job import Job
from qg_root.stages.provenance import bin_sizes

DISTRIBUTION_BINS = 30


def fitted_bins(fitted: Fitted) -> list[Section]:
    summary = fitted.summary
    return [
        sizes
        | sections.fitted_bin(
            fit, summary.data[index, TEST], summary.truth and summary.truth[index]
        )
        for index, (fit, sizes) in enumerate(
            zip(fitted.fits, bin_sizes(summary.binning), strict=True)
        )
    ]


def _overall_fraction(fitted: Fitted, sample: int) -> Fraction | None:
    """Over the bins in which the sample is fitted."""
    fractions = fitted.calibration and fitted.calibration.fractions
    if not fractions or sample not in fractions.sample:
        return None
    sum_w = np.abs(fitted.summary.binning.weights.sum_w[fractions.bin, sample, 0])
    return fractions.average(sum_w * (fractions.sample == sample))


def tagged_findings(job: Job, fitted: Fitted, tally: Tally) -> Section:
    """The parts of results.json that only a run has."""
    assert tally.tags
    bins, scales = fitted_bins(fitted), fitted.summary.binning.weights.effective_scale
    totals = tally.tags.in_bin(0).scaled(0)
    for index, (bin, fit) in enumerate(zip(bins, fitted.fits, strict=True)):
        tags = tally.tags.in_bin(index)
        totals += tags
        bin["validation"] = sections.tag_validation(tags.scaled(scales[index]).sum())
        for number, sample in enumerate(bin["samples"]):
            found = sections.tag_validation(tags[number]) or {}
            sample["gluon_fraction"] = fit.lund and fit.lund.fractions[number]
            judged = fit.lund and fit.lund.fits[number]
            sample["fit"] = judged and {k: v for k, v in vars(judged).items() if k != "flags"}
            sample["flags"] = (
                judged.flags if judged else ["not_fitted"] * bool(fit.lund and sample["jets"])
            )
            sample["validation"] = {k: v for k, v in found.items() if isinstance(v, float)} or None
    samples = [
        {
            "name": name,
            "gluon_fraction": _overall_fraction(fitted, number),
            "validation": sections.tag_validation(totals[number]),
        }
        for number, name in enumerate(job.samples)
    ]
    findings = {"bins": bins, "samples": samples, "distributions": distributions(job, fitted)}
    if (calibration := fitted.calibration) and calibration.fractions:
        covariance = sections.covariance(calibration.fractions)
        findings |= {
            "features": calibration.features,
            "ties": calibration.ties,
            "covariance": covariance,
        }
    return findings


def _edges(values: Floats) -> Floats:
    low, high = np.quantile(values, [0.001, 0.999]) if values.size else (0, 1)
    if (values == values.round()).all():
        step = max(1, np.ceil((high - low + 1) / DISTRIBUTION_BINS))
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + step, step)
    return np.linspace(low, high if high > low else low + 1, DISTRIBUTION_BINS + 1)


def _shares(values: Floats, weights: Floats, edges: Floats) -> dict[str, Floats]:
    sum_w, sum_w2 = (np.histogram(values, edges, weights=w)[0] for w in (weights, weights**2))
    total = weights.sum()
    return {"share": ratio(sum_w, total), "error": ratio(np.sqrt(np.abs(sum_w2)), abs(total))}


def distributions(job: Job, fitted: Fitted) -> dict[str, Any]:
    """For each column that the user names: its pure quark and gluon distribution in each bin."""
    found: dict[str, list[Section | None]] = {name: [] for name in job.config.distributions}
    summary = fitted.summary
    for index, fit in enumerate(fitted.fits if found else ()):
        draw = summary.draw[summary.draw.bin == index]
        if not fit.lund or not draw.bin.size:
            for by_bin in found.values():
                by_bin.append(None)
            continue
        jets = training_jets(draw, job.jet_radius)
        weights = dict(zip(("quark", "gluon"), class_weights(fit.lund, jets), strict=True))
        flavour = flavour_class(draw.jets["flavour"])
        if (flavour == GLUON).any() and (flavour < GLUON).any():
            pooled = jets.weight * summary.binning.weights.effective_scale[index][jets.sample]
            weights["true_quark"] = pooled * (flavour < GLUON)
            weights["true_gluon"] = pooled * (flavour == GLUON)
        for by_bin, values in zip(found.values(), draw.extras.T.astype(float), strict=True):
            known = np.isfinite(values)
            edges = _edges(values[known])
            shares = {key: _shares(values[known], w[known], edges) for key, w in weights.items()}
            by_bin.append({"edges": edges} | shares)
    return found
