"""A numbered cell is the same cell in every language."""

import re
from collections.abc import Sequence
from typing import get_args

from grouptech.core.messages import N_, Language, _, catalogue

_NUMBERED = N_("Cell {number}")


def cell_name(number: int) -> str:
    return _(_NUMBERED, number=number)


def local_name(name: str) -> str:
    """A numbered cell's name in the language of this run. Any other name is the engineer's."""
    if found := re.search(r"[1-9]\d{0,5}", name):
        spellings = (catalogue(language).gettext(_NUMBERED) for language in get_args(Language))
        if name in (spelling.format(number=found[0]) for spelling in spellings):
            return cell_name(int(found[0]))
    return name


def local_names(names: Sequence[str]) -> list[str]:
    """Unless two cells would then have one name."""
    local = list(map(local_name, names))
    return local if len({*local}) == len(local) else list(names)


def cell_key(name: str) -> str:
    return local_name(name.capitalize()).casefold()
