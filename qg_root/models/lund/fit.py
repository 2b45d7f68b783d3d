"""Fit every bin's tagger."""

from typing import Literal

from qg_root.models.lund.binned import BinJets, UnfittableError, select_bin
from qg_root.models.lund.calibration import Solution, build_tagger
from qg_root.models.lund.features import FEATURE_SETS
from qg_root.models.lund.multi_sample import Comparison, compare, solve_jointly
from qg_root.models.lund.smoothing import smooth_across_pt
from qg_root.models.lund.types import LundTagger, TrainingJets


def fit_lund(
    jets: TrainingJets, *, bins: int, samples: int, features: Literal["all", "irc_safe"]
) -> list[LundTagger | str]:
    """One entry a bin: its tagger, or why it cannot be fitted and what to change.

    The result depends neither on the order of the jets nor on the scale of their weights.
    """
    compared: dict[int, tuple[BinJets, Comparison | Solution]] = {}
    results: dict[int, LundTagger | str] = {}
    for index in range(bins):
        try:
            selected = select_bin(jets, index, FEATURE_SETS[features])
        except UnfittableError as error:
            results[index] = str(error)
        else:
            compared[index] = selected, compare(selected)

    # Bins borrow from each other, so all are compared before any is solved.
    evidence = [c.evidence for _, c in compared.values() if isinstance(c, Comparison)]
    solved = {
        index: (selected, solve_jointly(selected, c, evidence) if isinstance(c, Comparison) else c)
        for index, (selected, c) in compared.items()
    }
    for index, solution in smooth_across_pt(solved).items():
        results[index] = build_tagger(solved[index][0], solution, samples)
    return [results[index] for index in range(bins)]
