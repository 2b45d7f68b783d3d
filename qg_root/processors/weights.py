"""Finds the jets whose weight drowns those of all others in their bin."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from qg_root.models.binning import Binning
from qg_root.processors.chunks import Chunk
from qg_root.processors.executor import Workers
from qg_root.processors.histograms import find_bins
from qg_root.processors.records import Records

DOMINANT_SHARE = 0.1  # of Σw², and so of the statistical variance, of a sample in a bin
AMONG_JETS = 200  # with fewer, such a share is no surprise


@dataclass(frozen=True)
class HeavyJet:
    path: str
    entry: int
    weight: float
    bin: int
    sample: int


def _heavy_jets(chunk: Chunk, binning: Binning) -> list[HeavyJet]:
    entries, jets = chunk.record.load("entries", "jets")
    found, sample, weight = find_bins(jets, binning.bins), jets["sample"], jets["weight"]
    heavy = weight**2 > DOMINANT_SHARE * binning.weights.sum_w2[found, sample, 0]
    heavy &= (found >= 0) & (binning.jets[found, sample] >= AMONG_JETS)
    entry = chunk.begin + np.repeat(np.arange(entries.size), entries["jets"])
    columns = (column[heavy].tolist() for column in (entry, weight, found, sample))
    return [HeavyJet(chunk.task.path, *row) for row in zip(*columns, strict=True)]


def heavy_jets(records: Records, binning: Binning, workers: Workers) -> list[HeavyJet]:
    """The heaviest first."""
    if np.allclose(binning.weights.effective_jets, binning.jets, rtol=DOMINANT_SHARE / 2):
        return []
    task = partial(_heavy_jets, binning=binning)
    found = workers.map("Checking weights", task, records.all_chunks)
    return sorted((jet for jets in found for jet in jets), key=lambda jet: -abs(jet.weight))
