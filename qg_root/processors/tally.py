"""Sets the tags beside the truth labels, in histograms that keep only their filled cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from qg_root.models.histogram import Floats, Histogram
from qg_root.models.validation import FLAVOURS, LLR, LOG_ODDS_EDGES, P_QUARK, flavour_class
from qg_root.native import Rows
from qg_root.processors.histograms import Split

#: For each bin and sample: (P_QUARK or LLR, trained on or scored, flavour, cell of log odds).
SHAPE = 2, 2, len(FLAVOURS), LOG_ODDS_EDGES.size + 1
_P_QUARK_EDGES = 1 / (1 + np.exp(-LOG_ODDS_EDGES))


@dataclass(frozen=True)
class TagHistograms:
    samples: int
    cells: NDArray[np.intp]  # ascending flat indices into (bin, sample, *SHAPE)
    sums: Floats  # Σw and Σw², as (2, cell)

    @classmethod
    def of(cls, jets: Rows, tags: Rows, samples: int, split: Split) -> Self:
        kept = tags["status"] == 0
        jets, tags = jets[kept], tags[kept]
        cell = [
            np.searchsorted(_P_QUARK_EDGES, tags["p_quark"], side="right"),
            np.searchsorted(LOG_ODDS_EDGES, tags["llr"], side="right"),
        ]
        which = [[P_QUARK], [LLR]], split.scored(tags["held_out"]), flavour_class(jets["flavour"])
        group = tags["bin"].astype(np.intp) * samples + jets["sample"]
        flat = group * np.prod(SHAPE) + np.ravel_multi_index((*which, cell), SHAPE)
        weight = np.tile(jets["weight"], 2)
        return cls._merged(samples, flat.ravel(), np.array([weight, weight**2]))

    @classmethod
    def _merged(cls, samples: int, cells: NDArray[np.intp], sums: Floats) -> Self:
        distinct, place = np.unique(cells, return_inverse=True)
        return cls(samples, distinct, np.array([np.bincount(place, row) for row in sums], float))

    def __add__(self, other: Self) -> Self:
        cells, sums = np.append(self.cells, other.cells), np.hstack([self.sums, other.sums])
        return self._merged(self.samples, cells, sums)

    def in_bin(self, index: int) -> Histogram:
        """As (sample, *SHAPE)."""
        dense = np.zeros((2, self.samples * np.prod(SHAPE)))
        first = index * dense.shape[1]
        own = slice(*np.searchsorted(self.cells, [first, first + dense.shape[1]]))
        dense[:, self.cells[own] - first] = self.sums[:, own]
        return Histogram(*dense.reshape(2, self.samples, *SHAPE))
