"""Reduces the records to what the fits see: histograms, and a subsample of bounded size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial, reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.models.binning import Bin, Binning, Census, choose_bins, finest_bins
from qg_root.models.histogram import Floats, Histogram, ratio
from qg_root.models.validation import FLAVOURS, flavour_class
from qg_root.native import Rows
from qg_root.processors.chunks import Loadable
from qg_root.processors.executor import Workers
from qg_root.processors.records import Records
from qg_root.schema.config import Bins

TRAIN, TEST = 0, 1
SUBSAMPLE_JETS = 200_000
_BINS_UNDER_WAY = 300  # about 100 MB


def fill(
    shape: tuple[int, ...],
    cell: Sequence[NDArray[np.integer | np.bool_]],
    kept: NDArray[np.bool_],
    counts: NDArray[np.int16],
    w: Floats,
) -> Histogram:
    """Histograms (*shape, point, n) of the `kept` jets, whose indices into `shape` are `cell`."""
    flat = np.where(kept, np.ravel_multi_index(tuple(cell), shape, mode="clip"), -1)
    length = int(counts.max(initial=0)) + 1
    sums = native.core.fill_histograms(flat, counts, w, math.prod(shape), length)
    sums = sums.reshape(*shape, counts.shape[1], length, 2)
    return Histogram(sums[..., 0], sums[..., 1])


def find_bins(jets: Rows, bins: Sequence[Bin]) -> NDArray[np.int64]:
    return np.asarray(native.core.find_bins(jets, [b.edges for b in bins]))


def _census(record: Loadable, bins: tuple[Bin, ...], samples: int) -> Census:
    (jets,) = record.load("jets")
    found = find_bins(jets, bins)
    inside, shape, cell = found >= 0, (len(bins), samples), (found, jets["sample"])
    zeros = np.zeros((jets.size, 1), np.int16)
    pt, abs_y = jets["pt"][inside], jets["abs_y"][inside]
    return Census(
        fill(shape, cell, inside, zeros, np.ones(jets.size)).sum_w[:, :, 0, 0],
        fill(shape, cell, inside, zeros, jets["weight"])[:, :, 0],
        float(pt.min(initial=np.inf)),
        float(pt.max(initial=0)),
        float(abs_y.max(initial=0)),
    )


def bin_jets(
    records: Records, bins: Bins | Sequence[Bin], samples: int, workers: Workers
) -> Binning:
    """In the bins that are given, or in those that the settings and the jets lead to."""
    fine = finest_bins(bins) if isinstance(bins, Bins) else tuple(bins)
    task = partial(_census, bins=fine, samples=samples)
    census = reduce(add, workers.map("Choosing bins", task, records.stored))
    if isinstance(bins, Bins):
        return choose_bins(bins, census)
    return Binning(fine, census.jets, census.weights)


@dataclass(frozen=True)
class Subsample:
    """Whole events drawn at random, with weights that make up for those left out.

    The jets that are held out come last.
    """

    jets: Rows  # of `qg::Jet`
    bin: NDArray[np.int64]
    held_out: NDArray[np.bool_]
    counts: NDArray[np.int16]
    features: NDArray[np.float32]
    extras: NDArray[np.float32]

    def __getitem__(self, rows: NDArray[np.integer | np.bool_] | slice) -> "Subsample":
        return Subsample(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def training(self) -> "Subsample":
        """A view, and no copy."""
        return self[: np.count_nonzero(~self.held_out)]

    @classmethod
    def joined(cls, parts: list["Subsample"]) -> "Subsample":
        """It empties `parts`, so that their memory is free as soon as it is copied."""
        pieces = {own.name: [getattr(part, own.name) for part in parts] for own in fields(cls)}
        parts.clear()
        jets, held_out = (np.concatenate(pieces[name]) for name in ("jets", "held_out"))
        # Sums in one order give one result, whatever the order of files and the number of cores.
        order, columns = np.lexsort((jets["pt"], jets["event_key"], held_out)), {}
        for name in list(pieces):
            columns[name] = np.concatenate(pieces.pop(name))
            native.release_memory()
            columns[name] = columns[name][order]
        return cls(**columns)


@dataclass(frozen=True)
class Summary:
    """In the histograms, each sample counts as its effective jets whatever its cross section."""

    binning: Binning
    data: Histogram  # (bin, TRAIN or TEST, point, n)
    truth: Histogram | None  # (bin, flavour, point, n), of the jets that test the fits
    subsample: Subsample


@dataclass(frozen=True)
class Split:
    seed: int
    test_fraction: float

    def held_out(self, jets: Rows) -> NDArray[np.bool_]:
        return np.asarray(native.core.held_out(jets["event_key"], self.seed, self.test_fraction))

    def scored(self, held_out: NDArray[np.integer | np.bool_]) -> NDArray[np.bool_]:
        """With no test set, the fits are scored on the jets that they saw."""
        return np.asarray(np.logical_or(held_out, self.test_fraction == 0))


def _summarise(
    record: Loadable, binning: Binning, shares: Floats, split: Split, labels: bool
) -> tuple[Histogram, Histogram | None, Subsample]:
    jets, counts, features, extras = record.load("jets", "counts", "features", "extras")
    found, held_out = find_bins(jets, binning.bins), split.held_out(jets)
    inside, sample = found >= 0, jets["sample"]
    weight = jets["weight"] * binning.weights.effective_scale[found, sample]
    data = fill((len(shares), 2), (found, held_out), inside, counts, weight)
    truth = None
    if labels:
        cell = found, flavour_class(jets["flavour"])
        scored = inside & split.scored(held_out)
        truth = fill((len(shares), len(FLAVOURS)), cell, scored, counts, weight)

    return (
        data,
        truth,
        _drawn(Subsample(jets, found, held_out, counts, features, extras), shares, split),
    )


def _drawn(jets: Subsample, shares: Floats, split: Split) -> Subsample:
    rate = shares[jets.bin, jets.jets["sample"]]
    drawn = (jets.bin >= 0) & (
        native.core.subsample_chance(jets.jets["event_key"], split.seed) < rate
    )
    subsample = jets[drawn]
    subsample.jets["weight"] /= rate[drawn]
    return subsample


def _draw(record: Loadable, bins: Sequence[Bin], shares: Floats, split: Split) -> Subsample:
    jets, *rows = record.load("jets", "counts", "features", "extras")
    return _drawn(
        Subsample(jets, find_bins(jets, bins), split.held_out(jets), *rows), shares, split
    )


def rates(jets: Floats, budget: int) -> Floats:
    """The share of each cell to take: small cells whole, the others equal numbers of jets."""
    sizes = np.sort(jets.ravel())
    # The cap at which the total meets the budget, if the i smallest cells are taken whole.
    caps = (budget - (np.cumsum(sizes) - sizes)) / np.arange(sizes.size, 0, -1)
    return np.minimum(1, ratio(caps.max(), jets))


def summarise(
    records: Records, binning: Binning, split: Split, workers: Workers, *, labels: bool
) -> Summary:
    shares = rates(binning.jets, SUBSAMPLE_JETS if records.recipe.features else 0)
    task = partial(_summarise, binning=binning, shares=shares, split=split, labels=labels)
    # Each task that is under way holds histograms of every bin.
    ahead = min(workers.ahead, max(_BINS_UNDER_WAY // len(binning.bins), 1))
    parts = replace(workers, ahead=ahead).map("Filling histograms", task, records.stored)
    data, truth, *subsamples = next(parts)
    for more_data, more_truth, subsample in parts:
        data, truth = data + more_data, truth and more_truth and truth + more_truth
        subsamples.append(subsample)
    return Summary(binning, data, truth, Subsample.joined(subsamples))


def draw_subsample(records: Records, binning: Binning, split: Split, workers: Workers) -> Subsample:
    """As `summarise` draws it. With the same `binning`, a variation gets the same events."""
    task = partial(
        _draw, bins=binning.bins, shares=rates(binning.jets, SUBSAMPLE_JETS), split=split
    )
    return Subsample.joined(list(workers.map("Drawing jets", task, records.stored)))


def _by_sample(
    record: Loadable, binning: Binning, columns: Sequence[int], split: Split
) -> Histogram:
    jets, counts = record.load("jets", "counts")
    found = find_bins(jets, binning.bins)
    own = np.take_along_axis(counts, np.take(columns, found)[:, None], 1)
    cell = found, jets["sample"], split.held_out(jets)
    return fill((*binning.jets.shape, 2), cell, found >= 0, own, jets["weight"])[..., 0, :]


def sample_histograms(
    records: Records, binning: Binning, columns: Sequence[int], split: Split, workers: Workers
) -> tuple[Histogram, dict[str, Histogram]]:
    """(bin, sample, TRAIN or TEST, n) at each bin's point; and the same under each variation."""
    task = partial(_by_sample, binning=binning, columns=columns, split=split)

    def filled(own: Records) -> Histogram:
        return reduce(add, workers.map("Filling histograms", task, own.stored))

    return filled(records), {name: filled(records.varied(name)) for name in records.variations}
