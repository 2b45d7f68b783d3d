"""Both taggers on samples of known gluon fraction, and with and without c and b jets.

Labels compose the samples and score the results. The fits see only the mixed jets.
"""

from dataclasses import replace

import numpy as np

from qg_root.jobs.bin_results import named
from qg_root.jobs.fitting import Fitted
from qg_root.jobs.job import Job
from qg_root.jobs.tagger_fit import add_taggers, calibrate_bins, training_jets
from qg_root.models import validation
from qg_root.models.bin_fit import BinFit, scan_bin
from qg_root.models.calibrated.demixing import tags
from qg_root.models.histogram import Floats, Histogram
from qg_root.models.poisson.mixture import MixtureFit, responsibilities
from qg_root.models.validation import FLAVOURS, GLUON, flavour_class
from qg_root.processors.histograms import Subsample
from qg_root.schema.results import BinResult
from qg_root.schema.studies import (
    HeavyFlavour,
    Imbalance,
    KnownMix,
    ScoredFraction,
    ScoredParameters,
    ScoredWeight,
)
from qg_root.schema.validation import Scores

FRACTIONS = np.linspace(0, 1, 11)
MOST_JETS = 40_000  # of each bin, for each of its eleven fits


def _matched_jets(fitted: Fitted, index: int) -> Subsample:
    """One bin's jets that have a label, as one sample, at the bin's SoftDrop point."""
    summary = fitted.summary
    flavour = flavour_class(summary.subsample.jets["flavour"])
    subsample = summary.subsample[(summary.subsample.bin == index) & (flavour <= GLUON)]
    subsample = subsample[np.argsort(subsample.jets["event_key"], kind="stable")[:MOST_JETS]]
    subsample.jets["weight"] *= summary.binning.weights.effective_scale[index][
        subsample.jets["sample"]
    ]
    subsample.jets["sample"] = subsample.bin[:] = 0
    return replace(subsample, counts=subsample.counts[:, [fitted.fits[index].chosen]])


def _fit(subsample: Subsample, like: BinFit) -> BinFit:
    train = subsample.training
    histogram = Histogram.of_jets(train.counts[:, 0], train.jets["weight"])
    return scan_bin(like.bin, [like.point], histogram[None])


def _poisson(fit: MixtureFit, subsample: Subsample) -> Floats:
    return responsibilities(fit.parameters, int(subsample.counts.max()) + 1)[subsample.counts[:, 0]]


def _by_flavour(subsample: Subsample, weight: Floats) -> Floats:
    """Weights as (flavour, jet)."""
    return np.asarray(np.eye(len(FLAVOURS))[flavour_class(subsample.jets["flavour"])].T * weight)


def _at_fraction(job: Job, like: BinFit, subsample: Subsample, fraction: float) -> KnownMix:
    gluon, weight = flavour_class(subsample.jets["flavour"]) == GLUON, subsample.jets["weight"]
    share = np.where(gluon, fraction / weight[gluon].sum(), (1 - fraction) / weight[~gluon].sum())
    mixed = subsample[
        np.random.default_rng(job.config.seed).random(share.size) < share / share.max()
    ]
    # Scoring may reweight instead, which keeps every test jet.
    scored = job.split.scored(subsample.held_out)
    test, test_weight = subsample[scored], (weight * share)[scored]

    def scores(p_quark: Floats) -> Scores:
        right = (p_quark >= 0.5) != gluon[scored]
        found = validation.performance(p_quark, _by_flavour(test, test.jets["weight"]))
        accuracy = right @ test_weight / test_weight.sum()
        return Scores(accuracy=accuracy, auc=found.auc if found else None)

    fit = _fit(mixed, like)
    row = KnownMix(true=fraction, jets=mixed.bin.size, majority=max(fraction, 1 - fraction))
    if not fit.problem:
        estimate = ScoredWeight(value=fit.mixture.pi_g, stat=fit.mixture.errors[0])
        row.poisson = estimate.scored(scores(_poisson(fit.mixture, test)))
    trained, jets = mixed.training, training_jets(mixed.training, job.jet_radius)
    (fit,) = add_taggers(job, trained, [fit], calibrate_bins(job, jets, [fit.bin], np.ones((1, 1))))
    if fit.lund:
        p_quark = tags(fit.lund, training_jets(test, job.jet_radius))["p_quark"].astype(float)
        row.calibrated = ScoredFraction(**dict(fit.lund.pooled)).scored(scores(p_quark))
    return row


def _heavy_flavour(subsample: Subsample, like: BinFit) -> HeavyFlavour | None:
    flavour = flavour_class(subsample.jets["flavour"])
    heavy = (flavour == FLAVOURS.index("c")) | (flavour == FLAVOURS.index("b"))
    if not heavy.any():
        return None
    weights, whole = _by_flavour(subsample, subsample.jets["weight"]), _fit(subsample, like).mixture
    flavours = validation.by_flavour(_poisson(whole, subsample), weights)
    for name, rates in flavours.items():
        rates.mean_nsd = np.average(subsample.counts[:, 0], weights=weights[FLAVOURS.index(name)])
    fits = {
        name: ScoredParameters(**dict(named(fit.parameters))).scored(
            validation.performance(_poisson(fit, subsample), weights * kept)
        )
        for name, fit, kept in (
            ("with c and b", whole, np.ones_like(heavy)),
            ("without", _fit(subsample[~heavy], like).mixture, ~heavy),
        )
    }
    return HeavyFlavour(fits=fits, flavours=flavours)


def study(job: Job, fitted: Fitted, bins: list[BinResult]) -> None:
    for index, like in enumerate(job.workers.track("Mixing samples", fitted.fits)):
        jets = _matched_jets(fitted, index)
        gluons = flavour_class(jets.jets["flavour"][job.split.scored(jets.held_out)]) == GLUON
        if not like.problem and gluons.any() and not gluons.all():
            rows = [_at_fraction(job, like, jets, float(f)) for f in FRACTIONS.round(1)]
            bins[index].imbalance = Imbalance(
                fractions=rows, heavy_flavour=_heavy_flavour(jets, like)
            )
