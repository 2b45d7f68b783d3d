"""Runs tasks on local threads or on Dask, and gives their results in order."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

from qg_root import native
from qg_root.native import release_memory
from qg_root.processors.helpers import Helpers, usable_cores
from qg_root.schema.config import Executor
from qg_root.schema.errors import BadFileError, UserError, import_optional
from qg_root.support.progress import Progress, silent, track

T = TypeVar("T")
R = TypeVar("R")

DASK_THREADS, DASK_AHEAD = 100, 2000
FETCHING_AHEAD = 4  # threads for each core, where files are remote

_thread = threading.local()


@contextmanager
def turn_to_compute() -> Iterator[Callable[[], None]]:
    """Gives a function that waits for a free core, and holds it to the end of the block.

    Remote files are read by more threads than the job has cores, so that the next chunks arrive
    while others are worked on. A task calls the function once its data are there.
    """
    with ExitStack() as stack:

        def wait() -> None:
            stack.enter_context(getattr(_thread, "cores", nullcontext()))

        yield wait


def _outcome(task: Callable[[T], R], item: T) -> R | UserError:
    """Give back a fault. Dask would log one that is raised, with the task's arguments."""
    try:
        return task(item)
    except UserError as error:
        return error


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., "Future[Any]"]
    submit_remote: Callable[..., "Future[Any]"]  # for tasks that wait for the network
    threads: int  # or about so many workers on Dask
    ahead: int  # tasks under way or waiting to be collected; this bounds the memory
    progress: Progress
    helpers: Helpers

    def track(self, stage: str, items: Sequence[T]) -> Iterator[T]:
        return track(self.progress, stage, items)

    def compute(self, stage: str, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """As `map`, for work in Python on this machine. Task and items must pickle."""
        results = self.helpers.map(task, items)
        return (result for _, result in zip(self.track(stage, items), results, strict=True))

    def map(self, stage: str, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """In the order of `items`, so that sums do not depend on who finishes first."""
        return cast("Iterator[R]", self.attempt(stage, task, items, skip_bad=False))

    def attempt(
        self,
        stage: str,
        task: Callable[[T], R],
        items: Sequence[T],
        *,
        skip_bad: bool,
        remote: bool = False,
    ) -> Iterator[R | BadFileError]:
        """As `map`; with `skip_bad`, a file's fault takes the place of its result."""
        submit = self.submit_remote if remote else self.submit
        pending = deque(submit(_outcome, task, item) for item in items[: self.ahead])
        try:
            for done in self.track(stage, range(len(items))):
                result = pending[0].result()
                if isinstance(result, UserError) and not (
                    skip_bad and isinstance(result, BadFileError)
                ):
                    raise result
                pending.popleft()
                if done + self.ahead < len(items):
                    pending.append(submit(_outcome, task, items[done + self.ahead]))
                yield result
        finally:
            for future in pending:
                future.cancel()
            release_memory()


def this_thread() -> Workers:
    """For jets in memory, which need neither files nor ROOT."""

    def submit(task: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        done: Future[Any] = Future()
        done.set_result(task(*arguments))
        return done

    return Workers(submit, submit, 1, 1, silent, Helpers(1))


def _on_dask(executor: Executor, client: Any) -> bool:
    return bool(client or executor.scheduler or executor.workers)


def start_helpers(threads: int | None, executor: Executor, client: Any = None) -> None:
    """Ahead of `open_workers`, so that they get ready while this process loads ROOT."""
    Helpers(threads or (1 if _on_dask(executor, client) else usable_cores())).start()


@contextmanager
def open_workers(
    threads: int | None, executor: Executor, client: Any = None, progress: Progress = silent
) -> Iterator[Workers]:
    """A Dask `client` takes precedence over the settings, and is left open."""
    if _on_dask(executor, client):
        with _dask(executor, client) as cluster:
            submit = partial(cluster.submit, pure=False)
            yield Workers(
                submit,
                submit,
                DASK_THREADS,
                DASK_AHEAD,
                progress,
                Helpers(threads or 1),
            )
        return
    stop = native.io.StopFlag()
    threads = threads or usable_cores()
    pool = ThreadPoolExecutor(threads, "qg_root", initializer=stop.watch)
    cores = threading.Semaphore(threads)

    def start_fetching() -> None:
        stop.watch()
        _thread.cores = cores

    wide = ThreadPoolExecutor(FETCHING_AHEAD * threads, "qg_root", initializer=start_fetching)
    try:
        yield Workers(
            pool.submit,
            wide.submit,
            threads,
            (FETCHING_AHEAD + 2) * threads,
            progress,
            Helpers(threads),
        )
    except BaseException:
        stop.set()  # event loops look at this flag, since no signal reaches them
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        wide.shutdown(cancel_futures=True)


@contextmanager
def _dask(executor: Executor, client: Any) -> Iterator[Any]:
    distributed = import_optional("distributed", "the Dask executor", "distributed")
    with ExitStack() as stack:
        if client is None and executor.scheduler:
            try:
                client = stack.enter_context(distributed.Client(executor.scheduler, timeout=10))
            except (OSError, ValueError):
                raise UserError(
                    f"executor.scheduler: no Dask scheduler answers at {executor.scheduler}; "
                    "check the address, and that it is running"
                ) from None
        elif client is None:
            cluster = distributed.LocalCluster(
                n_workers=executor.workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                silence_logs=50,
            )
            client = stack.enter_context(distributed.Client(stack.enter_context(cluster)))
        try:
            yield client
        except distributed.KilledWorker as error:
            raise UserError(
                f"a task killed several Dask workers in turn ({error}); give them more memory. "
                "A new run reuses the files that are done"
            ) from None
