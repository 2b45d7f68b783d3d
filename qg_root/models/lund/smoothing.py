"""A sample's gluon fraction changes slowly with pT, so its bins can share their statistics.

The fraction is given a Gaussian-process prior in ln pT: a straight line, a gentle bend, and a
little freedom in each bin. A well-filled bin hardly moves, and a thin one leans on its neighbours.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from qg_root.models.lund.binned import BinJets
from qg_root.models.lund.calibration import Solution
from qg_root.models.lund.interval import Estimate
from qg_root.models.lund.weighted import Floats

_SLOPE = 0.2  # per unit of ln pT
_BEND, _BEND_RANGE = 0.04, 1.0
_FREEDOM = 0.01
# A bin this many deviations from what the others predict is left alone: a trigger can make a step.
_MOST_TENSION = 3.0
# A fraction that is less certain than this says little about its neighbours.
_WIDEST_REACH = 0.25

Solved = Mapping[int, tuple[BinJets, Solution]]  # by bin


def smooth_across_pt(solved: Solved) -> dict[int, Solution]:
    estimates = {
        index: dict(zip(jets.sample_ids.tolist(), solution.by_sample, strict=True))
        for index, (jets, solution) in solved.items()
    }
    for row in _rows(solved):
        for sample in {k for index in row for k in estimates[index]}:
            found = {i: estimates[i][sample] for i in row if sample in estimates[i]}
            usable = {i: e for i, e in found.items() if min(e.reach) < _WIDEST_REACH}
            ln_pt = np.array([solved[i][0].mean_ln_pt for i in usable])
            for index, estimate in zip(usable, _smoothed(ln_pt, [*usable.values()]), strict=True):
                estimates[index][sample] = estimate
    return {index: _moved(*solved[index], [*estimates[index].values()]) for index in solved}


def _rows(solved: Solved) -> list[list[int]]:
    """The bins, grouped by their range of |y|."""
    rows: list[list[int]] = []
    reached = -np.inf
    for index in sorted(solved, key=lambda index: solved[index][0].abs_y.min()):
        abs_y = solved[index][0].abs_y
        if abs_y.min() > reached:
            rows.append([])
        rows[-1].append(index)
        reached = max(reached, abs_y.max())
    return rows


def _smoothed(ln_pt: Floats, estimates: list[Estimate]) -> list[Estimate]:
    if len(estimates) < 2:
        return estimates
    values, stat = np.array([(e.value, e.stat) for e in estimates]).T
    x = ln_pt - ln_pt.mean()
    bend = np.exp(-0.5 * ((x[:, None] - x) / _BEND_RANGE) ** 2)
    prior = 1 + _SLOPE**2 * np.outer(x, x) + _BEND**2 * bend + _FREEDOM**2 * np.eye(len(x))
    precision = np.linalg.inv(prior + np.diag(stat**2))
    pulls = precision @ (values - 0.5)
    tension = np.abs(pulls) / np.sqrt(np.diag(precision))
    if tension.max() > _MOST_TENSION:
        odd = int(tension.argmax())
        others = _smoothed(np.delete(ln_pt, odd), estimates[:odd] + estimates[odd + 1 :])
        return [*others[:odd], estimates[odd], *others[odd:]]
    shifts = -(stat**2) * pulls
    errors = np.sqrt((prior @ precision) ** 2 @ stat**2)
    return list(map(_leaning, estimates, shifts.tolist(), errors.tolist()))


def _leaning(own: Estimate, shift: float, stat: float) -> Estimate:
    """The prior may be wrong, so the uncertainty reaches back to the bin's own value, or bound."""
    moved = replace(own.shifted(shift), stat=stat).widened(-shift)
    if own.fraction().high == 1:
        return replace(moved, model_up=max(moved.model_up, 1 - moved.value))
    return moved


def _moved(jets: BinJets, solution: Solution, by_sample: list[Estimate]) -> Solution:
    if by_sample == solution.by_sample:
        return solution
    before, after = (
        np.array([(e.value, e.stat) for e in estimates])
        for estimates in (solution.by_sample, by_sample)
    )

    def follow(blend: Estimate, shares: Floats) -> Estimate:
        (old_value, old_stat), (value, stat) = (shares @ before).tolist(), (shares @ after).tolist()
        moved = blend.shifted(value - old_value).widened(old_value - value)
        return replace(moved, stat=blend.stat * stat / old_stat)

    sizes = np.bincount(jets.sample, jets.weight)
    return replace(
        solution,
        by_sample=by_sample,
        pooled=follow(solution.pooled, jets.sample_shares),
        mixture=follow(solution.mixture, sizes / sizes.sum()),
    )
