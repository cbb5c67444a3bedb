"""Cells as names: kept exactly, except that spellings which differ in case or spacing are joined."""

import polars as pl

from grouptech.core.messages import _, listing, note


def as_text(column: pl.Series) -> pl.Series:
    """Text, with the number 4711 as `4711`."""
    if column.dtype == pl.String:
        return column
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Duration:
        return (column.dt.total_microseconds() / 3.6e9).cast(pl.String) + " h"
    return column.cast(pl.String)


def name_key(names: pl.Series) -> pl.Series:
    """What two spellings of one name have in common."""
    if names.str.contains(r"[^ -~]|  ").any():
        names = names.str.normalize("NFKC").str.replace_all(r"\s+", " ")
    return names.str.to_lowercase()


def join_spellings(names: pl.Series) -> pl.Series:
    """Give each name its most frequent spelling, and note what was joined."""
    distinct = names.unique(maintain_order=True).drop_nulls()
    if name_key(distinct).n_unique() == len(distinct):
        return names
    counts = names.drop_nulls().to_frame("name").group_by("name", maintain_order=True).len()
    changes = (
        counts.with_columns(key=name_key(counts["name"]))
        .sort("len", descending=True, maintain_order=True)
        .with_columns(usual=pl.col("name").first().over("key"))
        .filter(pl.col("name") != pl.col("usual"))
    )
    examples = listing(f'"{name}" = "{usual}"' for name, usual in changes.select("name", "usual").iter_rows())
    note(_("Names that differ only in letter case or spacing were joined: {names}.", names=examples))
    return names.replace(changes["name"], changes["usual"])
