"""Chooses the pT × |y| bins. One mixture over a wide spectrum would tell low pT from high."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from qg_root.models.histogram import Floats, Histogram
from qg_root.schema.config import Bins
from qg_root.schema.section import NO_LIMIT

PT_EDGES = (
    *(0, 5, 7, 10, 14, 20, 30, 40, 55, 75, 100, 140, 200, 300, 400, 550, 750),
    *(1000, 1400, 2000, 3000, 4000, 5500, 7500, 10_000, 14_000, 20_000, 30_000),
)
TRACKER_EDGE = 2.5  # beyond it, constituents are calorimeter deposits
NARROW = 1.5  # a spectrum within this factor stays in one bin
WIDEST = 2.6  # no merged bin spans a larger factor
WANTED_JETS = 2000  # effective ones of each sample; thinner bins are merged


@dataclass(frozen=True)
class Bin:
    """Lower edges are inside, upper ones are not."""

    pt: tuple[float, float]
    abs_y: tuple[float, float]

    @property
    def edges(self) -> tuple[float, float, float, float]:
        return (*self.pt, *self.abs_y)


@dataclass(frozen=True)
class Census:
    """The selected jets in the finest bins that the settings allow."""

    jets: Floats  # (bin, sample), unweighted
    weights: Histogram  # (bin, sample, 1)
    lowest_pt: float
    highest_pt: float
    highest_abs_y: float

    def __add__(self, other: "Census") -> "Census":
        return Census(
            self.jets + other.jets,
            self.weights + other.weights,
            min(self.lowest_pt, other.lowest_pt),
            max(self.highest_pt, other.highest_pt),
            max(self.highest_abs_y, other.highest_abs_y),
        )


@dataclass(frozen=True)
class Binning:
    bins: tuple[Bin, ...]
    jets: Floats  # (bin, sample), unweighted
    weights: Histogram  # (bin, sample, 1)


def _edges(settings: Bins) -> tuple[tuple[float, ...], tuple[float, ...]]:
    return (
        (*PT_EDGES, NO_LIMIT) if settings.pt == "auto" else settings.pt,
        (0, TRACKER_EDGE, NO_LIMIT) if settings.abs_y == "auto" else settings.abs_y,
    )


def finest_bins(settings: Bins) -> tuple[Bin, ...]:
    pt_edges, y_edges = _edges(settings)
    return tuple(Bin(pt, abs_y) for abs_y in pairwise(y_edges) for pt in pairwise(pt_edges))


def _two_digits(value: float, *, up: bool) -> float:
    """The nearest number of two digits that is at most `value`, or with `up`, above it."""
    unit = 10.0 ** (math.floor(math.log10(max(value, 0.01))) - 1)
    return round((math.floor(value / unit) + up) * unit, 4)


def _merge(groups: list[list[int]], bins: list[Bin], weights: Histogram) -> list[list[int]]:
    """Join the thinnest group with its thinner neighbour, while one is thin and may grow."""

    def jets(group: list[int]) -> float:
        return float(weights[group].sum().effective_jets.min())

    while True:
        options = [
            (min(jets(a), jets(b)), max(jets(a), jets(b)), index)
            for index, (a, b) in enumerate(pairwise(groups))
            if bins[b[-1]].pt[1] <= WIDEST * bins[a[0]].pt[0]
        ]
        if not options or min(options)[0] >= WANTED_JETS:
            return groups
        index = min(options)[2]
        groups[index : index + 2] = [groups[index] + groups[index + 1]]


def choose_bins(settings: Bins, census: Census) -> Binning:
    """Edges that the user gave are kept. Automatic ones end where the jets do."""
    if not census.jets.any():
        return Binning(finest_bins(settings)[:1], census.jets[:1], census.weights[:1])
    low, high = _two_digits(census.lowest_pt, up=False), _two_digits(census.highest_pt, up=True)
    furthest = _two_digits(census.highest_abs_y, up=True)
    fine = [
        Bin(
            (max(b.pt[0], low), min(b.pt[1], high)) if settings.pt == "auto" else b.pt,
            (b.abs_y[0], min(b.abs_y[1], furthest)) if settings.abs_y == "auto" else b.abs_y,
        )
        for b in finest_bins(settings)
    ]
    groups: list[list[int]] = []
    for row in np.arange(len(fine)).reshape(-1, len(_edges(settings)[0]) - 1):
        filled = [int(i) for i in row if census.jets[i].any()]
        if not filled:
            continue
        if settings.pt != "auto":
            groups += [[int(i)] for i in row]
        elif high <= NARROW * low:
            groups.append(filled)
        else:
            groups += _merge([[i] for i in filled], fine, census.weights)

    member = np.array([[i in group for i in range(len(fine))] for group in groups], float)
    return Binning(
        tuple(Bin((fine[g[0]].pt[0], fine[g[-1]].pt[1]), fine[g[0]].abs_y) for g in groups),
        member @ census.jets,
        Histogram(
            *(np.tensordot(member, x, 1) for x in (census.weights.sum_w, census.weights.sum_w2))
        ),
    )
