"""Matching the names of one table to those of another."""

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.tables.values.names import name_key


def match_names(
    names: pl.Series, known: pl.Series, *, source: str, target: str, report: bool = True
) -> pl.Series:
    """Each name as `known` spells it, or null. Notes loose matches, and with `report` what did not match.

    A name matches exactly, or else apart from case and spacing, or else apart from leading zeros, but only
    where that is unique on both sides. `source` and `target` say in the notes where the names come from.
    """
    ours, theirs = names.drop_nulls().unique(maintain_order=True), known.drop_nulls().unique()
    left = ours.filter(~ours.is_in(theirs.implode()))
    if left.is_empty():
        return names
    theirs = theirs.filter(~theirs.is_in(ours.implode()))
    loose: dict[str, str] = {}
    for key in (name_key, loose_key):
        pairs = _unique_by(left, key(left)).join(
            _unique_by(theirs, key(theirs)), on="key", maintain_order="left"
        )
        loose |= dict(pairs.select("name", "name_right").iter_rows())
        left, theirs = (
            left.filter(~left.is_in(list(loose))),
            theirs.filter(~theirs.is_in(list(loose.values()))),
        )
    if loose:
        note(
            _(
                "Names in {source} were matched to {target} apart from leading zeros, case or spacing: {names}.",
                source=source,
                target=target,
                names=listing((f'"{name}" = "{match}"' for name, match in loose.items()), 3),
            )
        )
    if report and len(left):
        note(
            _("In {source} but not in {target}: {names}.", source=source, target=target, names=listing(left))
        )
    return names.replace(loose | dict.fromkeys(left))


def loose_key(names: pl.Series) -> pl.Series:
    """The names without case, spacing or leading zeros."""
    return name_key(names).str.replace(r"^0+(\d+)$", "$1")


def _unique_by(names: pl.Series, keys: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"name": names, "key": keys}).filter(pl.col("key").is_unique())
