"""Reuse assembly knowledge: a library of past bills and plans."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grouptech.reuse.library import CaseLibrary

__all__ = ["CaseLibrary"]


def __getattr__(name: str) -> Any:
    # On first use, so that `reuse.mining` can be imported without the library.
    if name != "CaseLibrary":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from grouptech.reuse.library import CaseLibrary

    return CaseLibrary
