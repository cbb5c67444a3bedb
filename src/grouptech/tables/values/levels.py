"""The levels of an indented bill."""

import numpy as np
import polars as pl


def outline_depths(text: pl.Series) -> pl.Series | None:
    """The level of each outline number, such as 1.4. None unless most of those follow their parent's number."""
    if not text.str.contains(r"\d[-.．]\d").any():
        return None
    text = _tidy(text)
    dotted = text.filter(text.str.contains(r"^[1-9]\d*(?:\.\d+)+$"))
    if not len(dotted) or dotted.str.replace(r"\.\d+$", "").is_in(text.implode()).sum() < 0.8 * len(dotted):
        return None
    return (text.str.count_matches(".", literal=True) + (text != "0")).cast(pl.Int64).fill_null(1)


def to_depths(text: pl.Series) -> pl.Series:
    """Each line's level, from `2`, `..2`, `L2`, `**` or `1.4`; null where it is unreadable. A blank first line is 0."""
    if (outlined := outline_depths(text)) is not None:
        return outlined
    distinct = text.drop_nulls().unique()
    tidy = _tidy(distinct)
    marks = tidy.str.replace_all(" ", "").str.extract(r"^([.*+>·_-]+)$").str.len_chars()
    # Excel turns the level .1 into 0.1.
    read = tidy.str.extract(r"^(?:0\.|\D*)([0-9]{1,3})\D*$").cast(pl.Int64).fill_null(marks.cast(pl.Int64))
    depth = text.replace_strict(distinct, read, default=None, return_dtype=pl.Int64)
    if text[0] is None:
        return depth.scatter(0, 0)
    # A word such as "Parent" heads each bill, if level 1 follows it every time.
    heads = depth.is_null() & text.eq_missing(text[0])
    return depth.set(heads, 0) if depth.shift(-1).filter(heads).eq_missing(1).all() else depth


def rows_above(depths: pl.Series) -> pl.Series:
    """For each row, the position of the nearest earlier row of a lower level."""
    depth = depths.to_numpy()
    above, rows = np.full(len(depth), -1), np.arange(len(depth))
    for level in np.unique(depth)[1:]:
        above[depth == level] = np.maximum.accumulate(np.where(depth < level, rows, -1))[depth == level]
    return pl.Series(above).replace(-1, None)


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.normalize("NFKC").str.strip_suffix(".0").str.replace_all(r"(\d)-(\d)", "$1.$2")
    return text.str.replace(r"(\d)\.$", "$1")
