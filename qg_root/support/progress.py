"""How stages tell how far they are."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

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


def track(progress: Progress, stage: str, items: Sequence[T]) -> Iterator[T]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    progress(stage, len(items), len(items))
