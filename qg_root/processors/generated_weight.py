"""The summed generator weights of a file, by which a cross section is divided."""

from dataclasses import dataclass

from qg_root import native
from qg_root.processors.sources import Source

RUNS, SUMS = "Runs", ("genEventSumw", "genEventSumw_")


@dataclass(frozen=True)
class GeneratedWeight:
    total: float
    before_skim: bool  # whether it also counts the events that are no longer in the file


def generated_weight(source: Source) -> GeneratedWeight:
    file, io = source.file, native.io
    if RUNS in file.trees:
        runs = io.inspect(file.path, RUNS)
        for name in SUMS:
            if name in runs.columns:
                span = io.EntryRange(file.path, RUNS, file.identity, 0, runs.entries)
                return GeneratedWeight(io.sum_column(span, name), True)
    if not source.option.weight:
        return GeneratedWeight(file.entries, False)
    span = io.EntryRange(file.path, file.tree, file.identity, 0, file.entries)
    return GeneratedWeight(io.sum_column(span, source.option.weight), False)
