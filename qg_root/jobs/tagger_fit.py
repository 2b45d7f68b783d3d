"""Hands a job's drawn jets to the calibrated tagger's fit, without their labels."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from threadpoolctl import threadpool_limits

from qg_root import native
from qg_root.jobs.job import Setting
from qg_root.models.bin_fit import BinFit
from qg_root.models.binning import Bin, Binning
from qg_root.models.calibrated.constraints import Known
from qg_root.models.calibrated.demixing import tags
from qg_root.models.calibrated.fit import Calibration, fit_taggers
from qg_root.models.calibrated.types import TrainingJets
from qg_root.models.calibrated.weighted import Indices, blocks
from qg_root.models.histogram import Floats, Histogram
from qg_root.processors.histograms import Subsample, draw_subsample, fill
from qg_root.processors.records import Records
from qg_root.schema.config import KnownFraction
from qg_root.schema.errors import UserError
from qg_root.schema.tagger import CalibratedTagger

NO_CHARGE = "Not all files tell which constituents are charged, so the score does without that."
_LIMITING = threading.Lock()  # a limit on BLAS holds for the whole process, and so for other jobs


def training_jets(subsample: Subsample, radius: float) -> TrainingJets:
    return TrainingJets(
        features=subsample.features,
        pt=subsample.jets["pt"].astype(float),
        abs_y=subsample.jets["abs_y"].astype(float),
        weight=subsample.jets["weight"].copy(),
        sample=subsample.jets["sample"].astype(np.intp),
        bin=subsample.bin,
        radius=radius,
    )


def known_fractions(
    stated: Sequence[KnownFraction], names: Sequence[str], bins: Sequence[Bin]
) -> list[Known]:
    found = []
    for known in stated:
        limits = np.array([known.pt, known.abs_y])
        edges = np.array([(bin.pt, bin.abs_y) for bin in bins])
        inside = ((edges[..., 0] >= limits[:, 0]) & (edges[..., 1] <= limits[:, 1])).all(1)
        touched = ((edges[..., 0] < limits[:, 1]) & (edges[..., 1] > limits[:, 0])).all(1)
        if not inside.any() or (touched != inside).any():
            raise UserError(
                f"the ranges of the stated fraction {known.value:g} hold no whole "
                "bin, or cut through one; give their ends among the edges in bins.pt and bins.abs_y"
            )
        sample = names.index(known.sample) if known.sample else 0
        found.append(Known(sample, tuple(np.flatnonzero(inside)), known.value, known.error))
    return found


def _nsd_by_class(tagger: CalibratedTagger, subsample: Subsample, radius: float) -> Histogram:
    """As (nominal, more gluons or fewer; quark or gluon, point, n)."""
    jets, cell = training_jets(subsample, radius), np.zeros(subsample.bin.size, int)
    found = tags(tagger, jets)
    parts = [
        fill((1,), [cell], cell == 0, subsample.counts, jets.weight * share)
        for name in ("p_quark", "p_quark_down", "p_quark_up")
        for share in (found[name], 1 - found[name])
    ]
    sums = np.array([(part.sum_w[0], part.sum_w2[0]) for part in parts])
    return Histogram(*np.moveaxis(sums.reshape(3, 2, *sums.shape[1:]), 2, 0))


def varied_jets(
    job: Setting, records: Records, binning: Binning, *, everything: bool = False
) -> Iterator[tuple[str, TrainingJets]]:
    """One variation at a time, since each takes as much memory as the nominal jets."""
    for name in records.variations:
        subsample = draw_subsample(records.varied(name), binning, job.split, job.workers)
        jets = training_jets(subsample if everything else subsample.training, job.jet_radius)
        del subsample
        yield name, jets
        del jets


def calibrate_bins(
    job: Setting,
    jets: TrainingJets,
    bins: Sequence[Bin],
    sum_w: Floats,
    known: Sequence[Known] = (),
    varied: Iterable[tuple[str, TrainingJets]] = (),
) -> Calibration:
    """`sum_w` is the weight of all jets as (bin, sample)."""
    settings = job.config.fit
    charged = jets.features[:, native.core.FEATURES.index("sqrt_charged")]
    if settings.features == "all" and ((charged < 0).any() or not charged.any()):
        settings = settings.model_copy(update={"features": "no_charge"})
        job.note(NO_CHARGE)
    with _LIMITING, threadpool_limits(1):
        return fit_taggers(jets, bins, sum_w, settings, known, None, varied, job.workers.compute)


def add_taggers(
    job: Setting, subsample: Subsample, fits: Sequence[BinFit], found: Calibration
) -> tuple[BinFit, ...]:
    """Give each bin the tagger that was fitted to `subsample`, and let it choose the point."""

    def by_class(tagger: CalibratedTagger, rows: Indices) -> Histogram:
        parts = (subsample[rows[own]] for own in blocks(rows.size))
        return reduce(add, (_nsd_by_class(tagger, part, job.jet_radius) for part in parts))

    return tuple(
        replace(fit, lund_problem=tagger)
        if isinstance(tagger, str)
        else fit.with_classes(tagger, by_class(tagger, used))
        for fit, tagger, used in zip(fits, found.taggers, found.rows, strict=True)
    )
