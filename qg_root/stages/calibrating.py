"""Hands a job's drawn jets to the calibrated tagger's fit, without their labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from qg_root.config import Config
from qg_root.errors import UserError
from qg_root.models.bin_fit import BinFit
from qg_root.models.binning import Bin
from qg_root.models.calibrated.demixing import p_quark
from qg_root.models.calibrated.fit import Calibration, Known, fit_taggers
from qg_root.models.calibrated.prior import Ensemble
from qg_root.models.calibrated.types import BinTagger, TrainingJets
from qg_root.models.histogram import Floats, Histogram
from qg_root.native import load_core
from qg_root.processors.histograms import Draw, fill
from qg_root.stages.job import Job


def training_jets(draw: Draw, radius: float) -> TrainingJets:
    return TrainingJets(
        feature_names=load_core().FEATURES,
        features=draw.features,
        pt=draw.jets["pt"].astype(float),
        abs_y=draw.jets["abs_y"].astype(float),
        weight=draw.jets["weight"].copy(),
        sample=draw.jets["sample"].astype(np.intp),
        bin=draw.bin,
        radius=radius,
    )


def known_fractions(config: Config, bins: Sequence[Bin]) -> list[Known]:
    names, found = list(config.input.named_samples), []
    for known in config.fit.known_fractions:
        limits = np.array([known.pt, known.abs_y])
        edges = np.array([(bin.pt, bin.abs_y) for bin in bins])
        inside = ((edges[..., 0] >= limits[:, 0]) & (edges[..., 1] <= limits[:, 1])).all(1)
        touched = ((edges[..., 0] < limits[:, 1]) & (edges[..., 1] > limits[:, 0])).all(1)
        if not inside.any() or (touched != inside).any():
            raise UserError(
                f"fit.known_fractions: the ranges of the fraction {known.value:g} hold no whole "
                "bin, or cut through one; give their ends among the edges in bins.pt and bins.abs_y"
            )
        sample = names.index(known.sample) if known.sample else 0
        found.append(Known(sample, tuple(np.flatnonzero(inside)), known.value, known.error))
    return found


def _nsd_by_class(tagger: BinTagger, draw: Draw, radius: float) -> Histogram:
    """As (nominal, up or down; quark or gluon, point, n)."""
    jets, cell = training_jets(draw, radius), np.zeros(draw.bin.size, int)
    parts = [
        fill((1,), [cell], cell == 0, draw.counts, jets.weight * share)
        for variation in ("nominal", "up", "down")
        for quark in [p_quark(tagger, jets, variation)]
        for share in (quark, 1 - quark)
    ]
    sums = np.array([(part.sum_w[0], part.sum_w2[0]) for part in parts])
    return Histogram(*np.moveaxis(sums.reshape(3, 2, *sums.shape[1:]), 2, 0))


def calibrate(
    job: Job,
    draw: Draw,
    fits: Sequence[BinFit],
    sum_w: Floats,
    known: Sequence[Known] = (),
    ensemble: Ensemble | None = None,
) -> tuple[tuple[BinFit, ...], Calibration]:
    """Add the calibrated tagger, fitted to the draw's training jets, and let it choose the point.

    `sum_w` is the weight of all jets as (bin, sample).
    """
    # Sums in one order give one result, whatever the order of the files and the number of cores.
    rows = np.lexsort((draw.jets["pt"], draw.jets["event_key"]))
    draw = draw[rows[~draw.held_out[rows]]]
    jets, settings = training_jets(draw, job.jet_radius), job.config.fit
    charged = jets.features[:, jets.feature_names.index("sqrt_charged")]
    if settings.features == "all" and ((charged < 0).any() or not charged.any()):
        settings = settings.model_copy(update={"features": "no_charge"})
    with threadpool_limits(1):
        found = fit_taggers(jets, [fit.bin for fit in fits], sum_w, settings, known, ensemble)
    done = [
        replace(fit, lund_problem=tagger)
        if isinstance(tagger, str)
        else fit.with_classes(tagger, _nsd_by_class(tagger, draw[used], job.jet_radius))
        for fit, tagger, used in zip(fits, found.taggers, found.rows, strict=True)
    ]
    return tuple(done), found
