"""Processes that share the work which threads cannot, since it is Python: fits and figures."""

import importlib
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_HELPERS = 15  # each takes about 200 MB, and few jobs have more bins to fit
IDLE_SECONDS = 120  # after which one leaves
_NEEDED = ("models.calibrated.fit", "models.bin_fit", "report.figures")
_pools: set[Any] = set()
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # not on macOS
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _warm_up() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the job's own process
    for name in _NEEDED:
        importlib.import_module(f"qg_root.{name}")
    importlib.import_module("emcee")


def dismiss() -> None:
    """For a process that is about to end, and would wait for helpers that are still starting."""
    while _pools:
        _pools.pop().shutdown(kill_workers=True)


def _settle(future: "Future[R]", work: Callable[[], R]) -> None:
    try:
        future.set_result(work())
    except Exception as error:
        future.set_exception(error)


class Helpers:
    """The job's own thread works too, so it never waits for helpers that are slow to start."""

    def __init__(self, threads: int) -> None:
        self.count = min(threads - 1, MOST_HELPERS)
        self._pool: Any = None
        self._ready: Future[int] = Future()

    def start(self) -> None:
        """They take a second, which other work can fill. Later jobs of this process find them."""
        if self._pool or not self.count:
            return
        import loky

        # loky replaces a helper that has grown or idled, and loses nothing. Its warning of that,
        # where warnings are errors, would end the thread that collects the results.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
        with suppress(OSError):  # as without shared memory; the job then works alone
            self._pool = loky.get_reusable_executor(
                self.count, timeout=IDLE_SECONDS, initializer=_warm_up, env=_ONE_THREAD
            )
            _pools.add(self._pool)
            self._ready = self._pool.submit(int)

    def _in_helper(self, task: Callable[[T], R], item: T) -> Any:
        return self._pool.submit(task, item).result()

    def map(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """In the order of `items`. The helpers start at once, and this thread when it is asked."""
        if len(items) > 1:
            self.start()
        waiting = deque(range(len(items)))
        results: list[Future[R]] = [Future() for _ in items]

        def claims() -> Iterator[int]:
            with suppress(IndexError):
                while True:
                    yield waiting.popleft()

        def hand_over() -> None:
            for index in claims():
                _settle(results[index], partial(self._in_helper, task, items[index]))
                if results[index].exception():
                    return

        def feed(_: object) -> None:
            for _ in range(min(self.count, len(waiting))):
                threading.Thread(target=hand_over, daemon=True).start()

        def collect() -> Iterator[R]:
            own = claims()
            try:
                for item, result in zip(items, results, strict=True):
                    while not result.done() and (index := next(own, None)) is not None:
                        _settle(results[index], partial(task, items[index]))
                    # What failed is done again in its turn, since a helper may have been killed.
                    yield task(item) if result.exception() else result.result()
            finally:
                waiting.clear()

        if len(items) > 1:
            self._ready.add_done_callback(feed)
        return collect()
