"""Turns the records into friends, and tallies the tags on the way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from qg_root import native
from qg_root.models.histogram import Floats
from qg_root.native import Rows
from qg_root.processors.chunks import Chunk
from qg_root.processors.executor import Workers
from qg_root.processors.histograms import Split
from qg_root.processors.records import Records
from qg_root.processors.tally import TagHistograms
from qg_root.schema.config import SoftDrop
from qg_root.support.files import whole_file


@dataclass(frozen=True)
class Tagger:
    """A model as it travels to a worker."""

    text: str
    digest: str
    points: tuple[SoftDrop, ...]  # by bin
    samples: int = 1
    split: Split | None = None  # given if the tags are to be tallied

    def tag(
        self, points: Sequence[SoftDrop], jets: Rows, counts: ArrayLike, features: ArrayLike
    ) -> Rows:
        """A `qg::Tag` for each jet, whose `counts` are at `points`."""
        columns = [points.index(point) for point in self.points]
        return native.core.Model(self.text).tag(jets, counts, columns, features)

    def tally(self, jets: Rows, tags: Rows) -> TagHistograms | None:
        return TagHistograms.of(jets, tags, self.samples, self.split) if self.split else None


@dataclass(frozen=True)
class Tally:
    statuses: Floats
    tags: TagHistograms | None

    def __add__(self, other: "Tally") -> "Tally":
        tags = self.tags and other.tags and self.tags + other.tags
        return Tally(self.statuses + other.statuses, tags)


@dataclass(frozen=True)
class Piece:
    chunk: Chunk
    source: tuple[str, str, str, str, int, bool, bool]  # a `qg::FriendSource`, which cannot travel
    path: Path


def _write_piece(piece: Piece, tagger: Tagger | None, points: tuple[SoftDrop, ...]) -> Tally:
    record, io = piece.chunk.record, native.io
    entries, jets, counts, features, found = record.load(
        "entries", "jets", "counts", "features", "found"
    )
    if tagger:
        tags = tagger.tag(points, jets, counts, features)
    else:
        tags = np.zeros(jets.size, native.core.TAG)
        tags["nsd"], tags["status"] = counts[:, 0], jets["status"]
    with whole_file(piece.path) as partial_path:
        source = io.FriendSource(*piece.source)
        io.write_friend(str(partial_path), source, piece.chunk.begin, entries, tags, found)
    statuses = np.bincount(tags["status"], minlength=len(native.core.STATUSES)).astype(float)
    return Tally(statuses, tagger.tally(jets, tags) if tagger else None)


def _join(job: tuple[Path, list[Piece]]) -> None:
    path, pieces = job
    io = native.io
    with whole_file(path) as partial_path:
        source = io.FriendSource(*pieces[0].source)
        io.join_friends(str(partial_path), source, [str(piece.path) for piece in pieces])


def write_friends(records: Records, tagger: Tagger | None, stage: Path, workers: Workers) -> Tally:
    """Into `stage`/friends; without a tagger, with nSD at the recipe's first point alone."""
    pieces, to_join = [], []
    for source in records.sources:
        file, chunks = source.file, records.chunks[source.file.path]
        single, digest = source.option.columns.link == "single", tagger.digest if tagger else ""
        about = (
            file.path,
            file.tree,
            file.identity,
            digest,
            file.entries,
            single,
            source.clustered_here,
        )
        friend = stage / "friends" / source.friend
        own = [Piece(c, about, stage / ".pieces" / f"{c.begin}-{source.friend}") for c in chunks]
        if len(own) > 1:
            to_join.append((friend, own))
        pieces += own if len(own) > 1 else [Piece(chunks[0], about, friend)]

    task = partial(_write_piece, tagger=tagger, points=records.recipe.points)
    tally = reduce(add, workers.map("Writing friends", task, pieces))
    for _ in workers.map("Joining friends", _join, to_join):
        pass
    return tally
