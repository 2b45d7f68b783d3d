"""One range of a file's entries: how its records are made, stored and read back.

What comes from constituents is costly and depends on few settings. What a selection makes of the
jets is cheap and changes often. So each has a record of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from qg_root import native
from qg_root.processors.cache import Stored, Task
from qg_root.processors.executor import turn_to_compute
from qg_root.schema.errors import UserError

NOMINAL = "nominal"
PLAUSIBLE_PT_SCALES = (0.5, 2)  # of a typical jet under a variation


def _smallest(whole: NDArray[Any]) -> NDArray[Any]:
    limit = max(int(whole.max(initial=0)), -int(whole.min(initial=0)))
    return whole.astype(np.min_scalar_type(limit if whole.min(initial=0) >= 0 else -limit - 1))


def _compact(table: Mapping[str, Any], rounded: bool) -> dict[str, Any]:
    """With small whole numbers, which compress well. Neighbouring points have nearly one nSD."""
    found = dict(table) | {"counts": _smallest(np.diff(table["counts"], prepend=np.int16(0)))}
    if rounded:
        steps = (found.pop("features") / np.float32(native.core.FEATURE_STEP)).astype(np.int32)
        lowest = steps.min(0, initial=0)
        found |= {"steps": _smallest(steps - lowest), "lowest_steps": lowest}
    return found


class Loadable(Protocol):
    """All that the passes over jets ask of a Record."""

    def load(self, *names: str) -> list[NDArray[Any]]: ...


@dataclass(frozen=True)
class Record:
    """A chunk's jets, under one selection."""

    measured: Stored  # `qg::JetTable`
    chosen: Stored  # `qg::Choices`
    rounded: bool  # whether the features are
    scales: tuple[float, ...] = ()  # of the weights, by sample
    labelled: bool = True

    def load(self, *names: str) -> list[NDArray[Any]]:
        """Any of `entries`, and the rows of `jets`, `counts`, `features`, `extras` and `found`."""
        return [self._load(name) for name in names]

    def _load(self, name: str) -> NDArray[Any]:
        if name == "jets":
            jets = native.core.combine(
                *self.measured.load("entries", "jets"), *self.chosen.load("choices")
            )
            if self.scales:
                jets["weight"] *= np.take(self.scales, jets["sample"])
            if not self.labelled:
                jets["flavour"] = 0
            return jets
        if name == "features" and self.rounded:
            steps, lowest = self.measured.load("steps", "lowest_steps")
            features = steps.astype(np.float32, order="C")
            features += lowest.astype(np.float32)
            features *= native.core.FEATURE_STEP
            return features
        (found,) = (self.chosen if name == "extras" else self.measured).load(name)
        if name == "counts":
            return np.ascontiguousarray(found.T.cumsum(0, np.int16).T)
        return found


@dataclass(frozen=True)
class Chunk:
    task: Task
    selections: Mapping[str, str]  # NOMINAL and the variations: each a `qg::Recipe`, as JSON
    records: Mapping[str, Record]  # for each of those

    @property
    def record(self) -> Record:
        return self.records[NOMINAL]

    @property
    def begin(self) -> int:
        return self.task.begin


def _check_scales(name: str, choices: NDArray[np.void], path: str) -> None:
    scale = np.median(choices["pt_scale"]) if name != NOMINAL and choices.size else 1
    if not PLAUSIBLE_PT_SCALES[0] < scale < PLAUSIBLE_PT_SCALES[1]:
        raise UserError(
            f"the variation {name} makes a typical jet's pT {scale:.3g} times as large; give the "
            "varied pT itself in the file's unit, as in 'Jet_pt * 1.03', and not a factor",
            path=path,
        )


def _missing(chunk: Chunk) -> list[str]:
    return [name for name, own in chunk.records.items() if not own.chosen.is_whole()]


def _save_choices(chunk: Chunk, name: str, found: Mapping[str, Any]) -> None:
    _check_scales(name, found["choices"], chunk.task.path)
    chunk.records[name].chosen.save(found, packed=chunk.record.rounded)


def _measure(chunk: Chunk) -> NDArray[np.void]:
    task, rounded = chunk.task, chunk.record.rounded
    texts = list(chunk.selections.values())
    with turn_to_compute() as fetched:
        table, chosen = native.io.measure(*task.arguments, texts, task.trusted, fetched)
    chunk.record.measured.save(_compact(table, rounded), packed=rounded)
    for name, found in zip(chunk.selections, chosen, strict=True):
        _save_choices(chunk, name, found)
    return table["jets"]


def _select(chunks: Sequence[Chunk], tables: Sequence[Sequence[NDArray[np.void]]]) -> None:
    """All at once, since opening a file takes longer than reading a chunk's small columns."""
    names, first = list(dict.fromkeys(k for chunk in chunks for k in _missing(chunk))), chunks[0]
    if not names:
        return
    span, layout, _ = replace(first.task, end=chunks[-1].task.end).arguments
    entries, jets = map(np.concatenate, zip(*tables, strict=True))
    texts, ends = [first.selections[k] for k in names], np.cumsum([own.size for _, own in tables])
    chosen = native.io.select(span, layout, texts, first.task.trusted, entries, jets)
    for name, found in zip(names, chosen, strict=True):
        parts = (np.split(rows, ends[:-1]) for rows in (found["choices"], found["extras"]))
        for chunk, choices, extras in zip(chunks, *parts, strict=True):
            _save_choices(chunk, name, {"choices": choices, "extras": extras})


def record_chunks(chunks: Sequence[Chunk]) -> tuple[int, int]:
    """Of neighbours in one file.

    Returns for how many the constituents had been read before, and how many of their selected
    jets are incomplete.
    """
    reused = 0
    measured: list[NDArray[np.void]] = []
    for whole, run in groupby(chunks, lambda chunk: chunk.record.measured.is_whole()):
        own = list(run)
        if whole:
            tables = [chunk.record.measured.load("entries", "jets") for chunk in own]
            _select(own, tables)
            reused, measured = reused + len(own), measured + [jets for _, jets in tables]
        else:
            measured += map(_measure, own)
    status = native.core.STATUSES.index("incomplete")
    return reused, sum(
        int(np.count_nonzero(chunk.record.load("jets")[0]["status"] == status))
        for chunk, jets in zip(chunks, measured, strict=True)
        if (jets["status"] == status).any()
    )
