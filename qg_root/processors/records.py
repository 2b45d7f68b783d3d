"""The one pass over the constituents, which leaves a compact record of every jet on disk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from qg_root.config import Selection, SoftDrop
from qg_root.errors import BadFileError, UserError
from qg_root.files import plain, to_json
from qg_root.native import load_core, load_io
from qg_root.processors.cache import Stored
from qg_root.processors.executor import Workers
from qg_root.processors.sources import Source, tolerating

JETS_PER_CHUNK = 32768  # bounds the memory of a task


@dataclass(frozen=True)
class Region:
    sample: int
    selection: Selection


@dataclass(frozen=True)
class Recipe:
    """What is done to each jet; `qg::Recipe` in C++."""

    radius: float
    points: tuple[SoftDrop, ...]
    features: bool
    engine: str
    min_constituent_pt: float
    charged_only: bool
    smearing: float
    seed: int
    selection: Selection
    extras: tuple[str, ...]
    skip_bad_jets: bool


@dataclass(frozen=True)
class Chunk:
    """A range of one file's entries, and its record: `entries`, and a row for each jet in
    `jets`, `counts`, `features`, `extras` and `found` (see `qg::JetTable`)."""

    path: str
    tree: str
    begin: int
    end: int
    layout: str
    recipe: str
    record: Stored


@dataclass(frozen=True)
class Records:
    sources: tuple[Source, ...]
    chunks: dict[str, tuple[Chunk, ...]]  # by the source's path, in order
    recipe: Recipe
    skipped: dict[str, str]
    reused: int  # chunks that an earlier run had finished

    @property
    def stored(self) -> list[Stored]:
        return [chunk.record for chunks in self.chunks.values() for chunk in chunks]


def _split(
    source: Source, recipe: Recipe, regions: Sequence[Region], cache: Path
) -> tuple[Chunk, ...]:
    file = source.file
    count = max(1, math.ceil(file.entries * max(file.jets_per_entry, 1) / JETS_PER_CHUNK))
    edges = [file.entries * i // count for i in range(count + 1)]
    own = {"regions": regions, "weight": source.option.weight or ""}
    unused = {} if recipe.smearing else {"seed": 0}  # so that a new seed reuses the records
    task = to_json(source.layout), to_json(plain(recipe) | own | unused)
    version = file.identity, file.stamp, load_core().FEATURES
    return tuple(
        Chunk(file.path, file.tree, *span, *task, Stored.at(cache, file.path, span, task, version))
        for span in pairwise(edges)
    )


def record_chunk(chunk: Chunk) -> bool:
    """Whether the record was already there."""
    if chunk.record.is_whole():
        return True
    io = load_io()
    span = io.EntryRange(chunk.path, chunk.tree, chunk.begin, chunk.end)
    table = io.measure(span, chunk.layout, chunk.recipe)
    if table["counts"].max(initial=0) <= np.iinfo(np.int8).max:
        table["counts"] = table["counts"].astype(np.int8)
    chunk.record.save(table)
    return False


def measure(
    sources: Sequence[tuple[Source, Sequence[Region]]],
    recipe: Recipe,
    workers: Workers,
    cache: Path,
    *,
    skip_bad: bool = False,
) -> Records:
    """Record every jet of every source, whose jets may belong to the given regions."""
    by_path = {s.file.path: _split(s, recipe, regions, cache) for s, regions in sources}
    chunks = [chunk for chunks in by_path.values() for chunk in chunks]
    outcomes = workers.map("Declustering jets", partial(tolerating, record_chunk), chunks)
    skipped: dict[str, Any] = {}
    reused = 0
    for chunk, outcome in zip(chunks, outcomes, strict=True):
        if not isinstance(outcome, BadFileError):
            reused += outcome
        elif skip_bad:
            skipped.setdefault(chunk.path, str(outcome))
        else:
            raise outcome
    kept = tuple(source for source, _ in sources if source.file.path not in skipped)
    if not kept:
        raise UserError(f"no input file can be used. {next(iter(skipped.values()))}")
    return Records(kept, {s.file.path: by_path[s.file.path] for s in kept}, recipe, skipped, reused)
