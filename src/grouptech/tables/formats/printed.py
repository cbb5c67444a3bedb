"""A report printed in columns of fixed width, whose header is underlined column by column."""

import re
from itertools import pairwise

import polars as pl

from grouptech.tables.formats.limits import check_shape
from grouptech.tables.grid import Grid, Origin

_RULE = re.compile(r"(?m)^ *[-=_]{2,}(?: +[-=_]+){1,300} *$")


def printed_grid(text: str, file: str, encoding: str) -> Grid | None:
    """None if the text has no such rule. A line that does not keep to the columns, as a heading, stays whole."""
    if not (rule := _RULE.search(text[:20_000])):
        return None
    starts = [0, *(run.start() for run in re.finditer(r"(?<=[-=_] ) *[-=_]+", rule[0]))]
    lines = pl.Series(text.replace("\f", "").split("\n"))
    check_shape(len(lines), len(starts), file)
    cuts = [(start, end - start) for start, end in pairwise(starts)] + [(starts[-1], None)]
    line = pl.first()
    # A word that runs across the gap before a column, a gap inside one, or a label with its colon is no part of it.
    crosses = pl.any_horizontal(line.str.slice(start - 1, 2).str.contains(r"\S\S") for start in starts[1:])
    crosses |= pl.any_horizontal(line.str.slice(*cut).str.contains(r"\S {4,}\S") for cut in cuts)
    whole = crosses | line.str.contains(r"^\s*[^\d\s:][^:]{0,25}:\s")
    cells = [pl.when(~whole).then(line.str.slice(*cut)).alias(str(at)) for at, cut in enumerate(cuts)]
    cells[0] = pl.coalesce(cells[0], line).alias("0")
    rules = lines.str.contains(r"^[-=_ ]+$")
    return Grid.of(Origin(file, None, encoding), lines.set(rules, "").to_frame().select(cells))
