"""The decorator for hot loops, and the progress line that explains their first, slow call."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pickle import UnpicklingError
from typing import Any, TypeVar, overload

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from grouptech.core.messages import _
from grouptech.core.running import MONITOR, Stage

Function = TypeVar("Function", bound=Callable[..., Any])


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Function | None = None, /, **options: Any) -> Any:
    """`numba.njit`, cached on disk and free of the GIL, keeping the function's type.

    The cache does not notice a change in another file, so a kernel calls only kernels in its own.
    """
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(nogil=True, **options)(function)
    # numba raises this where no folder can be written.
    with suppress(RuntimeError):
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):  # type: ignore[misc]
    """A cache that a full disk or a damaged file only makes slower."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except (OSError, EOFError, UnpicklingError):
            self._forget()

    def save_overload(self, *entry: Any) -> None:
        try:
            super().save_overload(*entry)
        except (OSError, EOFError, UnpicklingError):
            # The index is written first, and may now name the code of an earlier version.
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()


def _ctpop(_typing: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


popcount: Callable[[np.uint64], np.uint64] = intrinsic(_ctpop)
"""The bits set in a word, for kernels: numba does not know `np.bitwise_count`."""


class _CompileNotice(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._open: dict[int, list[Stage]] = {}

    def on_start(self, _event: object) -> None:
        stack = self._open.setdefault(threading.get_ident(), [])
        stack.append(Stage("" if stack else _("Compiling (first run only)")))
        if monitor := MONITOR.get():
            monitor.stages.append(stack[-1])

    def on_end(self, _event: object) -> None:
        stack = self._open.get(threading.get_ident())
        if stack and (stage := stack.pop()) and (monitor := MONITOR.get()):
            monitor.stages.remove(stage)


event.register("numba:compile", _CompileNotice())
