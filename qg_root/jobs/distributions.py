"""The pure quark and gluon distributions of the observables that a config names."""

from collections import defaultdict

import numpy as np

from qg_root import native
from qg_root.jobs.job import Job
from qg_root.jobs.tagger_fit import training_jets
from qg_root.jobs.training import Trained
from qg_root.models.calibrated.demixing import class_weights
from qg_root.models.calibrated.distributions import (
    LEAST_EXPLAINED,
    Demixed,
    default_edges,
    explained,
    shares,
    shifted,
)
from qg_root.models.calibrated.fractions import Fractions
from qg_root.models.histogram import Floats
from qg_root.models.validation import GLUON, flavour_class
from qg_root.models.variations import one_sigma
from qg_root.processors.histograms import Subsample, draw_subsample
from qg_root.schema.config import Observable
from qg_root.schema.results import Distribution, Shares
from qg_root.schema.tagger import CalibratedTagger

LABELS = {"qg_nSD": r"$n_\mathrm{SD}$", "qg_nConstituents": "Constituents"}

#: By bin and observable: the shares as (class, cell) under each variation.
_Varied = dict[tuple[int, str], dict[str, Floats]]


def _values(job: Job, observable: Observable, jets: Subsample, column: int) -> Floats:
    """`column` is that of the bin's SoftDrop point."""
    if observable.expression == "qg_nSD":
        return jets.counts[:, column].astype(float)
    if observable.expression == "qg_nConstituents":
        roots = jets.features[:, native.core.FEATURES.index("sqrt_constituents")]
        return np.asarray(roots.astype(float) ** 2).round()
    return jets.extras[:, job.extras.index(observable.expression)].astype(float)


def _varied(
    job: Job,
    trained: Trained,
    fractions: Fractions,
    taggers: dict[int, CalibratedTagger],
    edges: dict[tuple[int, str], Floats],
) -> _Varied:
    found: _Varied = defaultdict(dict)
    for name in trained.records.variations:
        records = trained.records.varied(name)
        subsample = draw_subsample(records, trained.summary.binning, job.split, job.workers)
        for index, tagger in taggers.items():
            own = subsample[subsample.bin == index]
            by_sample = fractions.by_sample(index, len(job.samples))
            moved = shifted(tagger, by_sample @ fractions.shifts[name])
            moved.llr = tagger.llr  # the jets have changed, and not what is known of the classes
            weights = class_weights(moved, training_jets(own, job.jet_radius))
            for observable in job.config.distributions if own.bin.size else ():
                key, values = (
                    (index, observable.key),
                    _values(job, observable, own, trained.columns[index]),
                )
                found[key][name] = shares(values, weights, edges[key])[0]
    return found


def _truth(jets: Subsample, scales: Floats, values: Floats, edges: Floats) -> dict[str, Shares]:
    flavour = flavour_class(jets.jets["flavour"])
    classes = np.array([flavour < GLUON, flavour == GLUON])
    if not classes.any(1).all():
        return {}
    share, error = shares(
        values, classes * jets.jets["weight"] * scales[jets.jets["sample"]], edges
    )
    return {
        f"true_{name}": Shares(share=share[k], error=error[k])
        for k, name in enumerate(("quark", "gluon"))
    }


def pure_distributions(job: Job, trained: Trained) -> dict[str, list[Distribution | None]]:
    """By observable and bin."""
    observables, summary, bins = (
        job.config.distributions,
        trained.summary,
        trained.model.content.bins,
    )
    found: dict[str, list[Distribution | None]] = {
        own.key: [None] * len(bins) for own in observables
    }
    if not (observables and trained.calibration and (fractions := trained.calibration.fractions)):
        return found
    taggers = {i: bin.lund for i, bin in enumerate(bins) if bin.lund and i in summary.subsample.bin}
    jets = {index: summary.subsample[summary.subsample.bin == index] for index in taggers}
    values = {
        (index, own.key): _values(job, own, jets[index], trained.columns[index])
        for index in taggers
        for own in observables
    }
    stated = {own.key: own.edges for own in observables}
    edges = {key: np.array(stated[key[1]] or default_edges(x)) for key, x in values.items()}
    varied, declined = _varied(job, trained, fractions, taggers, edges), defaultdict(list)
    # The variations get errors of their own.
    covariance = fractions.covariance - sum(
        fractions.sources[name].matrix for name in one_sigma(fractions.shifts)
    )
    for index, tagger in taggers.items():
        by_sample = fractions.by_sample(index, len(job.samples))
        demixed = Demixed.of(
            tagger, training_jets(jets[index], job.jet_radius), by_sample @ covariance @ by_sample.T
        )
        for own in observables:
            key = index, own.key
            if not np.isfinite(values[key]).any():
                continue
            if not demixed.subtracted and explained(values[key], demixed.jets) < LEAST_EXPLAINED:
                declined[own.key].append(index)
                continue
            nominal = shares(values[key], demixed.weights, edges[key])[0]
            shifts = {name: varied[key].get(name, nominal) - nominal for name in fractions.shifts}
            quark, gluon = demixed.pure(values[key], edges[key], one_sigma(shifts))
            scales = summary.binning.weights.effective_scale[index]
            found[own.key][index] = Distribution(
                edges=edges[key],
                quark=quark,
                gluon=gluon,
                method="subtraction" if demixed.subtracted else "probabilities",
                label=own.label or LABELS.get(own.expression) or own.key,
                unit=own.unit,
                **_truth(jets[index], scales, values[key], edges[key]),
            )
    for name, indices in declined.items():
        job.note(
            f"{name} has no pure distributions in {len(indices)} of {len(taggers)} bins. The "
            "tagger knows too little of it, so one sample would understate how quarks and gluons "
            "differ in it. A second sample with another gluon fraction gives them."
        )
    return found
