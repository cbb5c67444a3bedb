"""A dask.distributed cluster as an executor. dask would wait for a worker for ever, so it is watched."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from grouptech.core.errors import InputError
from grouptech.core.messages import _

PATIENCE_SECONDS = 20
"""How long a cluster may have no worker: enough for one to be restarted."""


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self.submit = client.get_executor(pure=False).submit
        self._client, self._address = client, address
        self._asked = time.monotonic()
        self._empty_since: float | None = None

    def check(self, finished: Iterable[Future[Any]]) -> None:
        """Raise if the cluster has given up one of these tasks, or has nobody left to do the others."""
        from distributed import KilledWorker

        lost = any(task.cancelled() or isinstance(task.exception(), KilledWorker) for task in finished)
        if not lost and (now := time.monotonic()) > self._asked + 1:
            self._asked = now
            self._empty_since = None if self._has_workers() else self._empty_since or now
            lost = now - (self._empty_since or now) >= PATIENCE_SECONDS
        if lost:
            message = _(
                "The dask cluster at {address} has no workers left, or has stopped. "
                "Start it again, or leave out --scheduler.",
                address=self._address,
            )
            raise InputError(message, option="scheduler")

    def _has_workers(self) -> bool:
        client = self._client
        try:
            return client.status == "running" and bool(
                client.sync(client.scheduler.ncores, callback_timeout=5)
            )
        except OSError:
            return False


@contextmanager
def connected(scheduler: str) -> Iterator[Cluster]:
    try:
        from distributed import Client
    except ImportError:
        message = _('--scheduler needs dask.distributed. Install grouptech with its "all" extra.')
        raise InputError(message, option="scheduler") from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        message = _("No dask scheduler answers at {address}. Check --scheduler.", address=scheduler)
        raise InputError(message, option="scheduler") from None
    with client:
        yield Cluster(client, scheduler)
