"""How stages tell how far they are."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

LOG = logging.getLogger("qg_root")
LOG_SECONDS = 30

#: Told the stage, how many of its steps are done, and how many there are.
Progress = Callable[[str, int, int], None]


class Map(Protocol):
    """Does a stage's task for each item, and gives the results in order."""

    def __call__(self, stage: str, task: Callable[[T], R], items: Sequence[T]) -> Iterable[R]: ...


def in_turn(stage: str, task: Callable[[T], R], items: Sequence[T]) -> Iterable[R]:
    """The plainest Map."""
    return map(task, items)


def silent(stage: str, done: int, total: int) -> None:
    """The Progress that shows nothing."""


def unpacked(function: Callable[..., R], arguments: Sequence[Any]) -> R:
    """For a Map whose items are several arguments each."""
    return function(*arguments)


def track(progress: Progress, stage: str, items: Sequence[T]) -> Iterator[T]:
    """Tells `progress` of every step, and the log of the stage and of any long wait."""
    if items:
        LOG.info("%s (%s %s)", stage, f"{len(items):,}", "step" if len(items) == 1 else "steps")
    start = told = time.monotonic()
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        if time.monotonic() - told > LOG_SECONDS:
            LOG.info("%s: %s of %s done", stage, f"{done:,}", f"{len(items):,}")
            told = time.monotonic()
        yield item
    progress(stage, len(items), len(items))
    if items:
        LOG.debug("%s took %.2f s", stage, time.monotonic() - start)
