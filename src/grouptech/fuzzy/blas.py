"""Keeps matrix products on the thread that asks for them.

Ours are small and already run side by side. The library's own threads then spin while they wait for each
other, which on a busy machine makes a product a thousand times slower.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController

_LOCK = threading.Lock()
_RESTORE = ExitStack()
_users = 0


@cache
def _libraries() -> ThreadpoolController:
    # Compiled code uses SciPy's copy of the library, which can be found only once it is loaded.
    import_module("scipy.linalg.cython_blas")
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit holds for the whole process, so the first block to begin sets it and the last to end lifts it."""
    global _users
    with _LOCK:
        if not _users:
            _RESTORE.enter_context(_libraries().limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _LOCK:
            _users -= 1
            if not _users:
                _RESTORE.close()
