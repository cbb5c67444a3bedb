"""Seeded parallel tasks, progress and cancelling. Threads and a cluster share one path."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from grouptech.core.blas import one_blas_thread
from grouptech.core.cluster import Cluster, connected
from grouptech.core.messages import KEYWORDS, LANGUAGE, Language, using

if TYPE_CHECKING:
    from numpy.random import Generator

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class Cancelled(BaseException):
    """The user stopped the run. Like KeyboardInterrupt, it passes through `except Exception`."""


@dataclass(eq=False)
class Stage:
    """One line of progress. `total` is None where the amount of work is not known."""

    label: str
    total: float | None = None
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float = 1) -> None:
        self.done += amount
        check_cancelled()


@dataclass
class Monitor:
    """A front door's window on a run: it polls `stages`, and sets `cancel` to stop the work."""

    stages: list[Stage] = field(default_factory=list)
    cancel: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Workers:
    threads: int = os.cpu_count() or 1
    cluster: Cluster | None = None
    abandoned: tuple[threading.Event, ...] = ()


MONITOR: ContextVar[Monitor | None] = ContextVar("monitor", default=None)
_WORKERS: ContextVar[Workers] = ContextVar("workers", default=Workers())  # noqa: B039 (it is frozen)


def thread_count() -> int:
    """How many threads the caller may use: `--jobs`, or 1 inside a task."""
    return _WORKERS.get().threads


def check_cancelled() -> None:
    """Raise if the run was stopped. Call it between kernel calls, about five times a second."""
    monitor = MONITOR.get()
    if (monitor and monitor.cancel.is_set()) or any(event.is_set() for event in _WORKERS.get().abandoned):
        raise Cancelled


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Stage]:
    """Show a stage of the work while the block runs."""
    check_cancelled()
    stage = Stage(label, total)
    stages = monitor.stages if (monitor := MONITOR.get()) else []
    stages.append(stage)
    try:
        yield stage
    finally:
        stages.remove(stage)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the block's tasks on `jobs` threads, or on the dask.distributed cluster at `scheduler`."""
    chosen = replace(_WORKERS.get(), threads=jobs or thread_count())
    connection = nullcontext(chosen.cluster) if scheduler is None else connected(scheduler)
    with connection as cluster, using(_WORKERS, replace(chosen, cluster=cluster)), one_blas_thread():
        yield


def map_tasks(
    function: Callable[[Task], Outcome], tasks: Iterable[Task], *, label: str = "", local: bool = False
) -> list[Outcome]:
    """`function(task)` for each task, in order. Both must pickle, unless `local` keeps them on threads.

    Tasks run on one thread each; `local` ones may write to slices of a shared array.
    """
    todo = list(tasks)
    pool = _WORKERS.get()
    cluster = None if local else pool.cluster
    with progress(label, len(todo)) as stage, one_blas_thread():
        if len(todo) <= 1 or (cluster is None and pool.threads == 1):
            outcomes = []
            for task in todo:
                outcomes.append(function(task))
                stage.advance()
            return outcomes
        abandoned = threading.Event()
        threads = ThreadPoolExecutor(min(pool.threads, len(todo)))
        if cluster is None:
            with using(_WORKERS, Workers(1, None, (*pool.abandoned, abandoned))):
                futures = [threads.submit(copy_context().run, function, task) for task in todo]
        else:
            futures = [
                cluster.submit(_run_remotely, function, task, LANGUAGE.get(), KEYWORDS.get()) for task in todo
            ]
        try:
            return _gather(futures, stage, cluster)
        finally:
            abandoned.set()
            for future in futures:
                future.cancel()
            threads.shutdown(wait=False)


def map_seeded(
    function: Callable[[Task, "Generator"], Outcome], tasks: Iterable[Task], *, seed: int, label: str = ""
) -> list[Outcome]:
    """`function(task, rng)` for each task. A task's stream depends only on `seed` and its position."""
    from numpy.random import default_rng

    todo = list(tasks)
    streams = default_rng(seed).spawn(len(todo))
    return map_tasks(partial(_run_seeded, function), zip(todo, streams, strict=True), label=label)


def _run_seeded(function: Callable[[Task, "Generator"], Outcome], task: tuple[Task, "Generator"]) -> Outcome:
    return function(*task)


def _run_remotely(
    function: Callable[[Task], Outcome], task: Task, language: Language, keywords: Any
) -> Outcome:
    with using(LANGUAGE, language), using(KEYWORDS, keywords), workers(jobs=1):
        return function(task)


def _gather(futures: list[Future[Outcome]], stage: Stage, cluster: Cluster | None) -> list[Outcome]:
    pending = set(futures)
    while pending:
        # The timeout lets Ctrl-C and cancel through, on Windows too.
        finished, pending = wait(pending, timeout=0.1, return_when=FIRST_COMPLETED)
        if cluster is not None:
            cluster.check(finished)
        for future in finished:
            future.result()
        stage.advance(len(finished))
    return [future.result() for future in futures]
