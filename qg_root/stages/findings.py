"""Sets a job's fits beside its histograms and tags, for results.json. Labels enter only here."""

from typing import Any

import numpy as np

from qg_root.models.histogram import Floats, ratio
from qg_root.models.lund import class_weights
from qg_root.models.validation import GLUON, flavour_class
from qg_root.outputs import sections
from qg_root.outputs.sections import Section
from qg_root.processors.histograms import TEST
from qg_root.processors.tagging import P_QUARK_CELLS, Tally
from qg_root.stages.fitting import Fitted, training_jets
from qg_root.stages.job import Job
from qg_root.stages.provenance import bin_sizes

DISTRIBUTION_BINS = 30


def fitted_bins(fitted: Fitted) -> list[Section]:
    summary = fitted.summary
    test = summary.pooled(summary.data[:, :, TEST])
    truth = summary.truth and summary.pooled(summary.truth)
    return [
        sizes | sections.fitted_bin(fit, test[index], truth and truth[index])
        for index, (fit, sizes) in enumerate(zip(fitted.fits, bin_sizes(summary), strict=True))
    ]


def tagged_findings(job: Job, fitted: Fitted, tally: Tally) -> Section:
    """The `bins`, `samples` and `distributions` of a run."""
    assert tally.p_quark
    bins, summary = fitted_bins(fitted), fitted.summary
    pooled = summary.pooled(tally.p_quark)
    for index, (bin, fit) in enumerate(zip(bins, fitted.fits, strict=True)):
        bin["validation"] = sections.tag_validation(P_QUARK_CELLS, pooled[index])
        for number, sample in enumerate(bin["samples"]):
            found = sections.tag_validation(P_QUARK_CELLS, tally.p_quark[index, number]) or {}
            sample["gluon_fraction"] = fit.lund and fit.lund.fractions[number]
            sample["validation"] = {k: v for k, v in found.items() if isinstance(v, float)} or None
    samples = [
        {
            "name": name,
            "gluon_fraction": sections.overall_fraction(
                [bin["samples"][number]["gluon_fraction"] for bin in bins],
                summary.binning.weights.sum_w[:, number, 0],
            ),
            "validation": sections.tag_validation(P_QUARK_CELLS, tally.p_quark[:, number].sum()),
        }
        for number, name in enumerate(job.samples)
    ]
    return {"bins": bins, "samples": samples, "distributions": distributions(job, fitted)}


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
        if not fit.lund:
            for by_bin in found.values():
                by_bin.append(None)
            continue
        draw = summary.draw[summary.draw.bin == index]
        jets = training_jets(draw, fitted.fits)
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
