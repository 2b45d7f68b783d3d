"""The one pass over the constituents, which leaves a compact record of every jet on disk."""

import math
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from qg_root import native
from qg_root.processors.cache import Stored, Task
from qg_root.processors.executor import Workers
from qg_root.processors.sources import Source
from qg_root.schema.errors import BadFileError, UserError
from qg_root.schema.model import Recipe, Region
from qg_root.schema.record import to_json

JETS_PER_CHUNK = 32768  # bounds the memory of a task


@dataclass(frozen=True)
class Chunk:
    """A range of one file's entries, and its record: `entries`, and a row for each jet in
    `jets`, `counts`, `features`, `extras` and `found` (see `qg::JetTable`)."""

    task: Task
    record: Stored

    @property
    def begin(self) -> int:
        return self.task.begin


@dataclass(frozen=True)
class Records:
    sources: tuple[Source, ...]
    chunks: dict[str, tuple[Chunk, ...]]  # by the source's path, in order
    recipe: Recipe
    skipped: dict[str, str]
    reused: int  # chunks that an earlier run had finished
    incomplete: dict[str, int]  # by path: the selected jets that are not whole

    @property
    def stored(self) -> list[Stored]:
        return [chunk.record for chunks in self.chunks.values() for chunk in chunks]


def _split(source: Source, recipe: Recipe, regions: Sequence[Region], trusted: bool) -> list[Task]:
    file = source.file
    count = max(1, math.ceil(file.entries * max(file.jets_per_entry, 1) / JETS_PER_CHUNK))
    edges = [file.entries * i // count for i in range(count + 1)]
    own = {"regions": tuple(regions), "weight": source.option.weight or ""}
    unused = {} if recipe.smearing else {"seed": 0}  # so that a new seed reuses the records
    settings = to_json(source.layout), to_json(recipe.model_copy(update=own | unused)), trusted
    return [
        Task(file.path, file.tree, file.identity, file.stamp, begin, end, *settings)
        for begin, end in pairwise(edges)
    ]


def _compile(tasks: Sequence[tuple[Source, list[Task]]]) -> bool:
    """Compile the expressions here, once for each set of column types, and not in the workers.

    False if one depends on more than its text, as on a function that the user has declared.
    """
    self_contained: dict[object, bool] = {}
    for source, (task, *_) in tasks:
        kind = source.file.signature, task.recipe
        if kind not in self_contained:
            with suppress(BadFileError):  # its own task will say so
                self_contained[kind] = native.io.prepare(*task.arguments, task.trusted)
    return all(self_contained.values())


def record_chunk(chunk: Chunk) -> tuple[bool, int]:
    """Whether the record was already there, and how many of its jets are incomplete."""
    reused = chunk.record.is_whole()
    if reused:
        (jets,) = chunk.record.load("jets")
    else:
        table = native.io.measure(*chunk.task.arguments, chunk.task.trusted)
        if table["counts"].max(initial=0) <= np.iinfo(np.int8).max:
            table["counts"] = table["counts"].astype(np.int8)
        chunk.record.save(table)
        jets = table["jets"]
    return reused, int(np.count_nonzero(jets["status"] == native.core.STATUSES.index("incomplete")))


def measure(
    sources: Sequence[tuple[Source, Sequence[Region]]],
    recipe: Recipe,
    workers: Workers,
    cache: Path,
    *,
    skip_bad: bool = False,
    trusted: bool = True,
) -> Records:
    """Record every jet of every source, whose jets may belong to the given regions.

    Unless `trusted`, the expressions may only compute on columns.
    """
    tasks = [(source, _split(source, recipe, regions, trusted)) for source, regions in sources]
    work = "measure" if _compile(tasks) else f"measure once, as {uuid.uuid4()}"
    by_path = {
        source.file.path: tuple(Chunk(task, Stored.of(cache, work, task)) for task in own)
        for source, own in tasks
    }
    chunks = [chunk for chunks in by_path.values() for chunk in chunks]
    outcomes = workers.attempt("Declustering jets", record_chunk, chunks, skip_bad=skip_bad)
    skipped: dict[str, str] = {}
    reused, incomplete = 0, dict.fromkeys(by_path, 0)
    for chunk, outcome in zip(chunks, outcomes, strict=True):
        if isinstance(outcome, BadFileError):
            skipped.setdefault(chunk.task.path, str(outcome))
        else:
            reused += outcome[0]
            incomplete[chunk.task.path] += outcome[1]
    kept = tuple(source for source, _ in sources if source.file.path not in skipped)
    if not kept:
        raise UserError(f"no input file can be used. {next(iter(skipped.values()))}")
    recorded = {source.file.path: by_path[source.file.path] for source in kept}
    return Records(kept, recorded, recipe, skipped, reused, incomplete)
