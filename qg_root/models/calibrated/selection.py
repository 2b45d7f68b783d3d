"""Which jets each bin's fit is given."""

from dataclasses import dataclass

import numpy as np

from qg_root.models.binning import Bin
from qg_root.models.calibrated import weighted
from qg_root.models.calibrated.features import FeatureSet
from qg_root.models.calibrated.jets import BinJets
from qg_root.models.calibrated.types import TrainingJets, UnfittableError
from qg_root.models.calibrated.weighted import Indices
from qg_root.models.histogram import Floats

FEWEST_JETS = 10  # effective ones of a sample, for it to be fitted in a bin
FILLED_TO = 50  # a sample with fewer jets in a bin borrows the nearest from other bins


@dataclass(frozen=True)
class Selected:
    jets: BinJets
    rows: Indices  # of those among the training jets
    samples: Indices  # those that are fitted
    own_jets: Floats  # effective ones of each, less those that it borrowed
    borrowed: bool


def _nearest(jets: TrainingJets, rows: Indices, bin: Bin) -> Indices:
    pt, abs_y = jets.pt[rows], jets.abs_y[rows]
    distance = np.hypot(np.log(pt / pt.clip(*bin.pt)), abs_y - abs_y.clip(*bin.abs_y))
    return np.asarray(rows[np.argsort(distance, kind="stable")[:FILLED_TO]])


def select(
    jets: TrainingJets, index: int, bin: Bin, present: Indices, features: FeatureSet, borrow: bool
) -> Selected:
    """`present` are the samples that have jets in the bin, drawn or not."""
    inside, usable = jets.bin == index, (jets.weight != 0) & (jets.pt > 0)
    chosen, own_jets, borrowed = {}, {}, False
    for sample in present:
        candidates = np.flatnonzero(usable & (jets.sample == sample))
        own = rows = candidates[inside[candidates]]
        if borrow and own.size < FILLED_TO:
            rows = _nearest(jets, candidates, bin)
        if weighted.effective_size(jets.weight[rows]) >= FEWEST_JETS:
            chosen[sample], own_jets[sample] = rows, weighted.effective_size(jets.weight[own])
            borrowed |= rows.size > own.size
    if not chosen:
        rows = np.flatnonzero(inside)
        raise UnfittableError(
            f"its {rows.size:,} training jets count as "
            f"{weighted.effective_size(jets.weight[rows]):,.0f} after their weights, and a sample "
            f"needs {FEWEST_JETS}: "
            + ("check the weights" if rows.size >= FILLED_TO else "widen the bin or add events")
        )
    found = BinJets.of(jets, list(chosen.values()))
    radiation = found.summed(features.radiation(found.pt))
    for member in found.members:
        lower, upper = weighted.quantiles(radiation[member], found.weight[member], [0.25, 0.75])
        if not upper > 1.01 * lower > 0:
            raise UnfittableError(
                "the jets hardly vary in how much they radiate, so there is nothing to tag: check "
                "that the constituents are read, and that their momenta are in GeV"
            )
    rows = np.concatenate(list(chosen.values()))
    return Selected(
        found, rows, np.array(list(chosen)), np.array(list(own_jets.values())), borrowed
    )
