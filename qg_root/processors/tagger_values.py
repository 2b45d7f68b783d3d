"""Histograms of a tagger's values, for scale factors, with simulation at the data's kinematics."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.models.binning import Bin, Binning
from qg_root.models.factors.cells import Cells
from qg_root.models.histogram import Floats, Histogram, ratio
from qg_root.models.validation import FLAVOURS, flavour_class
from qg_root.native import Rows
from qg_root.processors.chunks import Loadable
from qg_root.processors.executor import Workers
from qg_root.processors.histograms import SUBSAMPLE_JETS, fill, find_bins, rates
from qg_root.processors.records import Records
from qg_root.processors.tagging import Tagger
from qg_root.schema.config import SoftDrop

ALONG_PT, ALONG_Y = 5, 3  # parts of a bin, in which the spectra are matched
_SHRINKING = 5  # jets, by which a part's factor is drawn towards 1


@dataclass(frozen=True)
class Values:
    """Reads the tagger's value of each jet that lies in a bin."""

    bins: tuple[Bin, ...]
    samples: int
    tagger: Tagger | None = None  # without one, the value is the first extra column
    points: tuple[SoftDrop, ...] = ()

    def of(self, record: Loadable) -> tuple[Rows, NDArray[np.int64], Floats]:
        """The jets, their bins and their values."""
        (jets,) = record.load("jets")
        found = find_bins(jets, self.bins)
        if self.tagger:
            tags = self.tagger.tag(self.points, jets, *record.load("counts", "features"))
            values = np.where(tags["status"] == 0, tags["llr"], np.nan)
        else:
            values = record.load("extras")[0][:, 0]
        return jets[found >= 0], found[found >= 0], values[found >= 0].astype(float)

    def part(self, jets: Rows, found: NDArray[np.int64]) -> NDArray[np.intp]:
        """Of each jet's bin. Most jets of a wide bin lie near its lower edge of pT."""
        low, high, inner, outer = np.array([bin.edges for bin in self.bins])[found].T
        low = np.maximum(low, np.minimum(high, 300) / 30)
        along_pt = np.log(jets["pt"] / low) / np.log(np.minimum(high / low, 10))
        along_y = (jets["abs_y"] - inner) / (np.minimum(outer, inner + 3) - inner)
        pt, y = (
            np.clip(x * n, 0, n - 1).astype(np.intp)
            for x, n in ((along_pt, ALONG_PT), (along_y, ALONG_Y))
        )
        return np.asarray(pt * ALONG_Y + y)


def _spectrum(record: Loadable, values: Values) -> Histogram:
    (jets,) = record.load("jets")
    found = find_bins(jets, values.bins)
    jets, found = jets[found >= 0], found[found >= 0]
    parts, shape = (
        values.part(jets, found)[:, None].astype(np.int16),
        (len(values.bins), values.samples),
    )
    return fill(shape, (found, jets["sample"]), found >= 0, parts, jets["weight"])[:, :, 0]


def spectra(records: Records, values: Values, workers: Workers) -> Histogram:
    """As (bin, sample, part)."""
    parts = workers.map("Matching spectra", partial(_spectrum, values=values), records.stored)
    return reduce(add, parts).resized(ALONG_PT * ALONG_Y)


def matching(data: Histogram, simulation: Histogram) -> tuple[Floats, NDArray[np.bool_]]:
    """Factors that give the simulation the data's spectra; and the bins where they fall short."""
    jets = np.minimum(data.effective_jets, simulation.effective_jets)[..., None]
    factors = (jets * data.density + _SHRINKING) / (jets * simulation.density + _SHRINKING)
    reached = simulation.density * factors
    left = np.abs(ratio(reached, reached.sum(-1, keepdims=True)) - data.density).sum(-1) / 2
    return factors, (left * jets[..., 0] > 0.1 * jets[..., 0] + 3 * np.sqrt(jets[..., 0])).any(1)


def _draw(
    record: Loadable, values: Values, shares: Floats, scales: Floats
) -> tuple[NDArray[np.float64], ...]:
    jets, found, value = values.of(record)
    share = shares[found, jets["sample"]]
    drawn = native.core.subsample_chance(jets["event_key"], 0) < share
    weight = jets["weight"] * scales[found, jets["sample"]] / share
    return tuple(x[drawn] for x in (found, flavour_class(jets["flavour"]), value, weight))


def draw_values(
    records: Records, values: Values, binning: Binning, workers: Workers
) -> list[NDArray[np.float64]]:
    """The bin, flavour, value and weight of a bounded number of jets."""
    shares, scales = rates(binning.jets, 5 * SUBSAMPLE_JETS), binning.weights.effective_scale
    task = partial(_draw, values=values, shares=shares, scales=scales)
    return [
        np.concatenate(x)
        for x in zip(*workers.map("Choosing cuts", task, records.stored), strict=True)
    ]


def _count(
    record: Loadable, values: Values, cells: Sequence[Cells], factors: Floats | None
) -> tuple[Histogram, Histogram, int]:
    jets, found, value = values.of(record)
    cell = np.zeros((found.size, 1), np.int16)
    for index in np.unique(found):
        cell[found == index, 0] = cells[index].index(value[found == index])
    shape = len(values.bins), values.samples, len(FLAVOURS)
    place, weight = (found, jets["sample"], flavour_class(jets["flavour"])), jets["weight"]
    factor = 1 if factors is None else factors[found, jets["sample"], values.part(jets, found)]
    given, matched = (
        fill(shape, place, found >= 0, cell, w)[..., 0, :] for w in (weight, weight * factor)
    )
    return given, matched, int(np.isnan(value).sum())


def count_values(
    records: Records,
    values: Values,
    cells: Sequence[Cells],
    factors: Floats | None,
    workers: Workers,
) -> tuple[Histogram, Histogram, int]:
    """(bin, sample, flavour, cell) without and with the `factors`; and the jets that are NaN."""
    task = partial(_count, values=values, cells=cells, factors=factors)
    parts = workers.map("Filling histograms", task, records.stored)
    return reduce(lambda a, b: (a[0] + b[0], a[1] + b[1], a[2] + b[2]), parts)
