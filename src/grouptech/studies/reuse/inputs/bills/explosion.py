"""The explosion of a bill: which line hangs under which, and how many of each one assembly takes."""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import polars as pl

from grouptech.core.messages import _, listing, note
from grouptech.tables import Table

MAX_LEVELS = 100
MAX_LINES = 20_000_000

_MOST_CYCLES = 20
_DETAILS = ("description", "category", "unit", "revision", "extra")


def with_parents(table: Table, unnamed: str) -> Table:
    """Every line with its `assembly`, and with a `parent` only where that is another thing."""
    lines = table.frame
    if "above" in lines:
        if "part" not in table:
            # CAD models call a part after its sub-assembly, or every sub-assembly "Assembly".
            namesake = pl.col("part") == pl.col("part").gather("above")
            lines = lines.with_columns(
                part=pl.when(namesake).then(pl.format("{} ({})", "part", "row")).otherwise("part")
            )
        parent = pl.when(~pl.col("is_top").gather("above")).then(pl.col("part").gather("above"))
        # A sub-assembly that is used twice lists its lines twice, so each row keeps the number of its parent's.
        return replace(table, frame=lines.with_columns(parent=parent, above=pl.col("row").gather("above")))
    if "parent" not in lines or not lines["parent"].count():
        lines = lines.drop("parent", strict=False)
        return replace(
            table, frame=lines if "assembly" in table else lines.with_columns(assembly=pl.lit(unnamed))
        )
    if "assembly" in table:
        return table
    # A row without a parent announces a top assembly, or lies under a merged cell.
    parents = lines["parent"]
    merged = parents[0] is not None and parents.drop_nulls().is_unique().all()
    announces = parents.is_null() & lines["part"].is_in(parents.drop_nulls().implode()) & (not merged)
    lines = lines.with_columns(assembly=pl.col("parent").forward_fill()).drop("parent")
    gone = announces | lines["assembly"].is_null()
    return replace(table, frame=lines).without_rows(gone, _("headings or rows without a part"))


def exploded(table: Table, *, tops_only: bool) -> pl.DataFrame:
    """The lines; those of a multi-level bill with `parent`, `level` and `total`."""
    lines = table.frame.drop("level", strict=False)
    if "above" in lines:
        lines = _variants_apart(_without_cycles(table, lines.filter(~pl.col("is_top"))))
        listings = pl.col("above").n_unique().over("assembly", "parent")
        shared = pl.when(pl.col("parent").is_not_null()).then(listings).otherwise(1)
        return _each_by_itself(table, lines.with_columns(pl.col("quantity") / shared))
    if "parent" in lines:
        # A bill without levels stays as it is listed, so that an export loads back the same.
        lines = _without_cycles(table, _under_tops(lines))
        nested = pl.col("parent").count().over("assembly") > 0
        trees = [_each_by_itself(table, lines.filter(nested))] if lines["parent"].count() else []
        return pl.concat([*trees, lines.filter(~nested)], how="diagonal")
    # Out of order, Polars would take 30 bytes a row to find a few names.
    parts, assemblies = (lines[name].unique(maintain_order=True) for name in ("part", "assembly"))
    if not parts.is_in(assemblies.implode()).any():
        return lines
    lines = _without_cycles(table, lines)
    tops = lines.with_columns(parent=pl.lit(None, pl.String))
    if tops_only and "assembly" not in table.headers:
        tops = tops.filter(~pl.col("assembly").is_in(lines["part"].implode()))
    return _exploded(table, tops, lines.rename({"assembly": "parent"}), ["parent"])


def _variants_apart(lines: pl.DataFrame) -> pl.DataFrame:
    """Sub-assemblies of one name whose lines differ are different things: the second becomes "NAME (2)"."""
    renamed: list[str] = []
    # A new name below may in turn set the parents apart.
    for _level in range(MAX_LEVELS):
        listed = lines.filter(pl.col("parent").is_not_null())
        if listed.n_unique(["assembly", "parent"]) == listed["above"].n_unique():
            break
        line = pl.format("{} {}", "part", pl.col("quantity").round_sig_figs(3))
        listings = listed.group_by("assembly", "parent", "above", maintain_order=True).agg(
            content=line.sort().str.join("\n")
        )
        first = pl.col("above").min().over("assembly", "parent", "content")
        number = pl.col("first").rank("dense").over("assembly", "parent")
        others = listings.with_columns(first=first).with_columns(number=number).filter(pl.col("number") > 1)
        if others.is_empty():
            break
        rows, names = others.select("above", pl.format("{} ({})", "parent", "number"))
        renamed += names.unique(maintain_order=True).to_list()
        lines = lines.with_columns(
            pl.col(key).replace_strict(rows, names, default=pl.col(name)).alias(name)
            for key, name in (("row", "part"), ("above", "parent"))
        )
    if renamed:
        note(
            _(
                "Sub-assemblies of one name but with other lines were kept apart: {names}.",
                names=listing(renamed),
            )
        )
    return lines


def _each_by_itself(table: Table, lines: pl.DataFrame) -> pl.DataFrame:
    return _exploded(table, lines.filter(pl.col("parent").is_null()), lines, ["assembly", "parent"])


def _under_tops(lines: pl.DataFrame) -> pl.DataFrame:
    """Blank the parent of first-level lines, and add a line for each sub-assembly that has none."""
    parent, part = pl.col("parent"), pl.col("part")
    top = pl.col("assembly")
    if "revision" in lines:
        top = top.str.strip_suffix(" rev " + pl.col("revision").fill_null(""))
    lines = lines.filter(parent.is_not_null() | (part != top))
    lines = lines.with_columns(parent=pl.when(parent != top).then(parent))
    loose = lines.join(lines, left_on=["assembly", "parent"], right_on=["assembly", "part"], how="anti")
    loose = loose.select("assembly", "parent").unique(maintain_order=True)
    implied = loose.drop_nulls().select("assembly", part="parent", quantity=pl.lit(1.0))
    return pl.concat([implied, lines], how="diagonal")


def _exploded(table: Table, tops: pl.DataFrame, lines: pl.DataFrame, on: list[str]) -> pl.DataFrame:
    """Follow `lines`, joined by `on`, down from the first-level lines `tops`, multiplying quantities."""
    details = [pl.col(column).drop_nulls().first() for column in _DETAILS if column in lines]
    summed = [pl.col("quantity").sum(), *details]
    lines = lines.drop_nulls("parent").group_by(*on, "part", maintain_order=True).agg(summed)
    level = tops.group_by("assembly", "parent", "part", maintain_order=True).agg(summed)
    level = level.with_columns(total="quantity")
    levels: list[pl.DataFrame] = []
    parents: list[pl.DataFrame] = []
    sizes = lines.group_by(on).len()
    while level.height:
        levels.append(level.with_columns(level=pl.lit(len(levels) + 1, pl.Int32)))
        used = level.group_by("assembly", parent="part", maintain_order=True).agg(pl.col("total").sum())
        parents.append(used.join(sizes, on=on))
        size = sum(map(len, levels)) + parents[-1]["len"].cast(pl.Int64).sum()
        if len(levels) > MAX_LEVELS or size > MAX_LINES or (level["total"] > 1e100).any():
            problem = _(
                "the bills unfold to more than the limit of {levels} levels or {lines:,} lines.",
                levels=MAX_LEVELS,
                lines=MAX_LINES,
            )
            raise table.error(problem)
        level = used.join(lines, on=on, maintain_order="left_right")
        level = level.with_columns(pl.col("total") * pl.col("quantity"))
    if not levels:
        raise table.error(_("there are no rows below the header."))
    unfolded = pl.concat(levels, how="diagonal")
    if pl.concat(parents).select("assembly", "parent").is_unique().all():
        return unfolded
    # A sub-assembly that is used at several levels has its lines once.
    return unfolded.group_by("assembly", "parent", "part", maintain_order=True).agg(
        pl.col("quantity", "level").first(), pl.col("total").sum(), *details
    )


def _without_cycles(table: Table, lines: pl.DataFrame) -> pl.DataFrame:
    """Leave out the bills that contain themselves. If no other remains, or they are many, the file is refused."""
    scoped = "parent" in lines
    owner = pl.col("parent").fill_null(pl.col("assembly")) if scoped else pl.col("assembly")
    lines = lines.with_columns(owner=owner, scope=pl.col("assembly") if scoped else pl.lit(""))
    # Some exports open each bill with a row for the assembly itself.
    opening = (pl.col("part") == pl.col("assembly")) & pl.col("assembly").is_first_distinct()
    opens = lines.select(opening & pl.col("assembly").is_duplicated()).to_series()
    table.sheet.leave_out(lines["row"].filter(opens), _("headings or rows without a part"))
    lines, paths = lines.filter(~opens), []
    while cycle := _a_cycle(lines):
        paths.append(" → ".join(name for _scope, name in cycle[:30]))
        broken = {cycle[0][0]} if scoped else _with_users(lines, {name for _scope, name in cycle})
        gone = lines["assembly"].is_in(list(broken))
        if gone.all() or len(paths) > _MOST_CYCLES:
            raise table.error(_("a bill contains itself: {path}. Remove one of these lines.", path=paths[0]))
        note(
            _(
                "Left out, because a bill contains itself ({path}): {names}.",
                path=paths[-1],
                names=listing(sorted(broken)),
            )
        )
        table.sheet.leave_out(lines["row"].filter(gone), _("a bill that contains itself"))
        lines = lines.filter(~gone)
    return lines.drop("owner", "scope")


def _a_cycle(lines: pl.DataFrame) -> list[tuple[str, str]]:
    links = lines.select("scope", "owner", "part")
    # Only a part that has lines of its own, in an assembly that is a part itself, can lie on a cycle.
    inner = links.join(
        links, left_on=["scope", "part"], right_on=["scope", "owner"], how="semi", maintain_order="left"
    )
    inner = inner.join(
        inner, left_on=["scope", "owner"], right_on=["scope", "part"], how="semi", maintain_order="left"
    )
    graph: TopologicalSorter[tuple[str, str]] = TopologicalSorter()
    for scope, owner, part in inner.iter_rows():
        graph.add((scope, part), (scope, owner))
    try:
        graph.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def _with_users(lines: pl.DataFrame, names: set[str]) -> set[str]:
    """These assemblies, and all that hold one of them."""
    while users := set(lines.filter(pl.col("part").is_in(list(names)))["assembly"]) - names:
        names = names | users
    return names
