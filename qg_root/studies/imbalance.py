"""Both taggers on samples of known gluon fraction, and with and without c and b jets.

Labels compose the samples and score the results. The fits see only the mixed jets.
"""

from dataclasses import replace

import numpy as np

from qg_root.models import validation
from qg_root.models.bin_fit import BinFit, scan_bin
from qg_root.models.histogram import Floats, Histogram
from qg_root.models.mixture import MixtureFit, responsibilities
from qg_root.models.validation import FLAVOURS, GLUON, flavour_class
from qg_root.outputs import sections
from qg_root.outputs.sections import Section
from qg_root.processors.histograms import Draw
from qg_root.processors.tagging import Tagger
from qg_root.stages.calibrating import calibrate
from qg_root.stages.fitting import Fitted, make_model
from qg_root.stages.job import Job

FRACTIONS = np.linspace(0, 1, 11)
MOST_JETS = 40_000  # of each bin, for each of its eleven fits


def _matched_jets(fitted: Fitted, index: int) -> Draw:
    """One bin's jets that have a label, as one sample, at the bin's SoftDrop point."""
    summary = fitted.summary
    flavour = flavour_class(summary.draw.jets["flavour"])
    draw = summary.draw[(summary.draw.bin == index) & (flavour <= GLUON)]
    draw = draw[np.argsort(draw.jets["event_key"], kind="stable")[:MOST_JETS]]
    draw.jets["weight"] *= summary.binning.weights.effective_scale[index][draw.jets["sample"]]
    draw.jets["sample"] = draw.bin[:] = 0
    return replace(draw, counts=draw.counts[:, [fitted.fits[index].chosen]])


def _fit(draw: Draw, like: BinFit) -> BinFit:
    train = draw[~draw.held_out]
    histogram = Histogram.of_jets(train.counts[:, 0], train.jets["weight"])
    return scan_bin(like.bin, [like.point], histogram[None])


def _poisson(fit: MixtureFit, draw: Draw) -> Floats:
    return responsibilities(fit.parameters, int(draw.counts.max()) + 1)[draw.counts[:, 0]]


def _by_flavour(draw: Draw, weight: Floats) -> Floats:
    """Weights as (flavour, jet)."""
    return np.asarray(np.eye(len(FLAVOURS))[flavour_class(draw.jets["flavour"])].T * weight)


def _at_fraction(job: Job, fitted: Fitted, like: BinFit, draw: Draw, fraction: float) -> Section:
    gluon, weight = flavour_class(draw.jets["flavour"]) == GLUON, draw.jets["weight"]
    share = np.where(gluon, fraction / weight[gluon].sum(), (1 - fraction) / weight[~gluon].sum())
    mixed = draw[np.random.default_rng(job.config.seed).random(share.size) < share / share.max()]
    # Scoring may reweight instead, which keeps every test jet.
    scored = job.split.scored(draw.held_out)
    test, test_weight = draw[scored], (weight * share)[scored]

    def score(p_quark: Floats) -> Section:
        right = (p_quark >= 0.5) != gluon[scored]
        found = validation.performance(p_quark, _by_flavour(test, test.jets["weight"]))
        return {"accuracy": right @ test_weight / test_weight.sum(), "auc": found and found.auc}

    fit = _fit(mixed, like)
    row: Section = {"true": fraction, "jets": mixed.bin.size, "poisson": None, "calibrated": None}
    row["majority"] = max(fraction, 1 - fraction)
    if not fit.problem:
        estimate = {"value": fit.mixture.pi_g, "stat": fit.mixture.errors[0]}
        row["poisson"] = estimate | score(_poisson(fit.mixture, test))
    (fit,), _ = calibrate(job, mixed, [fit], np.ones((1, 1)))
    if fit.lund:
        model = make_model(job, fitted.records, [fit])
        tagger = Tagger(model.text, model.digest, model.points)
        tags = tagger.tag(fit.points, test.jets, test.counts, test.features)
        row["calibrated"] = vars(fit.lund.pooled) | score(tags["p_quark"].astype(float))
    return row


def _heavy_flavour(draw: Draw, like: BinFit) -> Section | None:
    flavour = flavour_class(draw.jets["flavour"])
    heavy = (flavour == FLAVOURS.index("c")) | (flavour == FLAVOURS.index("b"))
    if not heavy.any():
        return None
    weights = _by_flavour(draw, draw.jets["weight"])
    section: Section = {"fits": {}}
    whole = _fit(draw, like).mixture
    for name, fit, kept in (
        ("with c and b", whole, np.ones_like(heavy)),
        ("without", _fit(draw[~heavy], like).mixture, ~heavy),
    ):
        found = validation.performance(_poisson(fit, draw), weights * kept)
        section["fits"][name] = sections.named(fit.parameters) | sections.headline(found)
    section["flavours"] = validation.by_flavour(_poisson(whole, draw), weights)
    for name, rates in section["flavours"].items():
        rates["mean_nsd"] = np.average(draw.counts[:, 0], weights=weights[FLAVOURS.index(name)])
    return section


def study(job: Job, fitted: Fitted) -> list[Section | None]:
    found: list[Section | None] = []
    for index, like in enumerate(job.workers.track("Mixing samples", fitted.fits)):
        draw = _matched_jets(fitted, index)
        gluons = flavour_class(draw.jets["flavour"][job.split.scored(draw.held_out)]) == GLUON
        if like.problem or gluons.all() or not gluons.any():
            found.append(None)
            continue
        rows = [_at_fraction(job, fitted, like, draw, float(f)) for f in FRACTIONS.round(1)]
        found.append({"fractions": rows, "heavy_flavour": _heavy_flavour(draw, like)})
    return found
