"""The one pass over the constituents, which leaves a compact record of every jet on disk."""

import math
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Self

import numpy as np

from qg_root import native
from qg_root.inputs.paths import is_url
from qg_root.processors.cache import Stored, Task
from qg_root.processors.chunks import NOMINAL, Chunk, Loadable, Record, record_chunks
from qg_root.processors.executor import Workers
from qg_root.processors.sources import Source
from qg_root.processors.survey import Survey
from qg_root.schema.errors import BadFileError, UserError
from qg_root.schema.model import ConstituentRecipe, SelectionRecipe
from qg_root.schema.record import to_json

JETS_PER_CHUNK = 32768  # bounds the memory of a task
MOST_AT_ONCE = 8  # chunks, in a task that reads no constituents

#: A source's selection under NOMINAL, and under each variation that it has.
Selections = Mapping[str, SelectionRecipe]


@dataclass(frozen=True)
class Records:
    sources: tuple[Source, ...]
    chunks: dict[str, tuple[Chunk, ...]]  # by the source's path, in order
    recipe: ConstituentRecipe
    skipped: dict[str, str]
    reused: int  # chunks whose constituents an earlier run had read
    incomplete: dict[str, int]  # by path: the selected jets that are not whole

    @property
    def all_chunks(self) -> list[Chunk]:
        return [chunk for chunks in self.chunks.values() for chunk in chunks]

    @property
    def stored(self) -> Sequence[Loadable]:
        return [chunk.record for chunk in self.all_chunks]

    @property
    def files(self) -> set[Path]:
        records = [record for chunk in self.all_chunks for record in chunk.records.values()]
        return {own.path for record in records for own in (record.measured, record.chosen)}

    @property
    def variations(self) -> list[str]:
        """As `jes_up`, `jes_down` and so on."""
        names = (name for chunks in self.chunks.values() for name in chunks[0].records)
        return [name for name in dict.fromkeys(names) if name != NOMINAL]

    def _with(self, records: Callable[[Chunk], Mapping[str, Record]]) -> Self:
        chunks = {
            path: tuple(replace(chunk, records=records(chunk)) for chunk in own)
            for path, own in self.chunks.items()
        }
        return replace(self, chunks=chunks)

    def varied(self, name: str) -> Self:
        """With a variation in place of the nominal selection, in the files that have it."""
        return self._with(lambda chunk: {NOMINAL: chunk.records.get(name, chunk.record)})

    def scaled(self, scales: Mapping[str, tuple[float, ...]], unlabelled: set[str]) -> Self:
        """With each file's weights multiplied, sample by sample, and some files' labels hidden."""

        def records(chunk: Chunk) -> dict[str, Record]:
            own, labelled = scales.get(chunk.task.path, ()), chunk.task.path not in unlabelled
            return {k: replace(r, scales=own, labelled=labelled) for k, r in chunk.records.items()}

        return self._with(records)


def _edges(file: Survey) -> list[int]:
    """Of chunks. A cut through a cluster has it unpacked twice, so edges move to a near one."""
    count = max(1, math.ceil(file.entries * max(file.jets_per_entry, 1) / JETS_PER_CHUNK))
    count += count % 2 * (count > 1)  # so that two threads end together
    even = file.entries * np.arange(count + 1) // count
    starts = np.array([0, *file.clusters, file.entries])
    nearest = starts[np.interp(even, starts, np.arange(starts.size)).round().astype(int)]
    edges = np.where(np.abs(nearest - even) < 0.4 * file.entries / count, nearest, even)
    return [int(edge) for edge in edges]


def _split(source: Source, recipe: ConstituentRecipe, trusted: bool) -> list[Task]:
    file = source.file
    unused = {} if recipe.smearing else {"seed": 0}  # so that a new seed reuses the records
    settings = to_json(source.layout), to_json(recipe.model_copy(update=unused)), trusted
    return [
        Task(file.path, file.tree, file.identity, file.stamp, begin, end, *settings)
        for begin, end in pairwise(_edges(file))
    ]


def _compile(plans: Sequence[tuple[Source, list[Task], dict[str, str]]]) -> bool:
    """Compile the expressions here, once for each set of column types, and not in the workers.

    False if one depends on more than its text, as on a function that the user has declared.
    """
    self_contained: dict[object, bool] = {}
    for source, (task, *_), selections in plans:
        span, layout, _ = task.arguments
        for text in selections.values():
            if (kind := (source.file.signature, text)) not in self_contained:
                with suppress(BadFileError):  # its own task will say so
                    self_contained[kind] = native.io.prepare(span, layout, text, task.trusted)
    return all(self_contained.values())


def _batches(chunks: Sequence[Chunk], size: int) -> list[list[Chunk]]:
    """Each chunk alone, but neighbours together where only their selection is left to do."""
    found = []
    for (_, known), run in groupby(
        chunks, lambda c: (c.task.path, c.record.measured.path.exists())
    ):
        own, step = list(run), size if known else 1
        found += [own[first : first + step] for first in range(0, len(own), step)]
    return found


def measure(
    sources: Sequence[tuple[Source, Selections]],
    recipe: ConstituentRecipe,
    workers: Workers,
    cache: Path,
    *,
    skip_bad: bool = False,
    trusted: bool = True,
) -> Records:
    """Record every jet of every source, and what its selections make of it.

    Unless `trusted`, the expressions may only compute on columns.
    """
    plans = [
        (source, _split(source, recipe, trusted), {k: to_json(v) for k, v in selections.items()})
        for source, selections in sources
    ]
    once = "" if _compile(plans) else f" once, as {uuid.uuid4()}"

    def chunk(task: Task, selections: dict[str, str]) -> Chunk:
        measured = Stored.of(cache, "measure", task)
        records = {
            name: Record(measured, Stored.of(cache, f"select {text}{once}", task), recipe.rounded)
            for name, text in selections.items()
        }
        return Chunk(task, selections, records)

    by_path = {
        source.file.path: tuple(chunk(task, selections) for task in tasks)
        for source, tasks, selections in plans
    }
    chunks = [own for listed in by_path.values() for own in listed]
    batches = _batches(chunks, min(MOST_AT_ONCE, max(1, len(chunks) // workers.threads)))
    outcomes = workers.attempt(
        "Reading jets", record_chunks, batches, skip_bad=skip_bad, remote=any(map(is_url, by_path))
    )
    skipped: dict[str, str] = {}
    reused, incomplete = 0, dict.fromkeys(by_path, 0)
    for (own, *_), outcome in zip(batches, outcomes, strict=True):
        if isinstance(outcome, BadFileError):
            skipped.setdefault(own.task.path, str(outcome))
        else:
            reused += outcome[0]
            incomplete[own.task.path] += outcome[1]
    kept = tuple(source for source, _ in sources if source.file.path not in skipped)
    if not kept:
        raise UserError(f"no input file can be used. {next(iter(skipped.values()))}")
    recorded = {source.file.path: by_path[source.file.path] for source in kept}
    return Records(kept, recorded, recipe, skipped, reused, incomplete)
