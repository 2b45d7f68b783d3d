"""The pure quark and gluon distributions of the columns that a config names."""

import numpy as np

from qg_root.jobs.fitting import Fitted
from qg_root.jobs.job import Job
from qg_root.jobs.tagger_fit import training_jets
from qg_root.models.calibrated.demixing import class_weights
from qg_root.models.histogram import Floats, ratio
from qg_root.models.validation import GLUON, flavour_class
from qg_root.schema.results import Distribution, Shares

DISTRIBUTION_BINS = 30


def _edges(values: Floats) -> Floats:
    low, high = np.quantile(values, [0.001, 0.999]) if values.size else (0, 1)
    if (values == values.round()).all():
        step = max(1, np.ceil((high - low + 1) / DISTRIBUTION_BINS))
        return np.arange(np.floor(low) - 0.5, np.ceil(high) + step, step)
    return np.linspace(low, high if high > low else low + 1, DISTRIBUTION_BINS + 1)


def _shares(values: Floats, weights: Floats, edges: Floats) -> Shares:
    sum_w, sum_w2 = (np.histogram(values, edges, weights=w)[0] for w in (weights, weights**2))
    total = weights.sum()
    return Shares(share=ratio(sum_w, total), error=ratio(np.sqrt(np.abs(sum_w2)), abs(total)))


def pure_distributions(job: Job, fitted: Fitted) -> dict[str, list[Distribution | None]]:
    """By column and bin."""
    found: dict[str, list[Distribution | None]] = {name: [] for name in job.config.distributions}
    summary = fitted.summary
    for index, fit in enumerate(fitted.fits if found else ()):
        subsample = summary.subsample[summary.subsample.bin == index]
        if not fit.lund or not subsample.bin.size:
            for by_bin in found.values():
                by_bin.append(None)
            continue
        jets = training_jets(subsample, job.jet_radius)
        weights = dict(zip(("quark", "gluon"), class_weights(fit.lund, jets), strict=True))
        flavour = flavour_class(subsample.jets["flavour"])
        if (flavour == GLUON).any() and (flavour < GLUON).any():
            pooled = jets.weight * summary.binning.weights.effective_scale[index][jets.sample]
            weights["true_quark"] = pooled * (flavour < GLUON)
            weights["true_gluon"] = pooled * (flavour == GLUON)
        for by_bin, values in zip(found.values(), subsample.extras.T.astype(float), strict=True):
            known = np.isfinite(values)
            edges = _edges(values[known])
            shares = {key: _shares(values[known], w[known], edges) for key, w in weights.items()}
            by_bin.append(Distribution(edges=edges, **shares))
    return found
