"""What the library holds, and what a change did to it."""

import polars as pl

from grouptech.core.messages import LANGUAGE, _, listing, ngettext, note, sentences
from grouptech.report import Label, Result
from grouptech.studies.reuse.inputs.bills import BILLS
from grouptech.studies.reuse.inputs.instructions import LABELS, STEPS, as_cells
from grouptech.studies.reuse.inputs.mates import MATES
from grouptech.studies.reuse.inputs.other_columns import as_columns
from grouptech.studies.reuse.inputs.own_workbooks import CHINESE_EXPORT
from grouptech.studies.reuse.library.store import ROWS, Store
from grouptech.studies.reuse.report.captions import labels
from grouptech.studies.reuse.result import LibraryCases, LibraryHistory


def added(
    store: Store,
    changes: pl.DataFrame,
    effects: pl.DataFrame,
    terms: int,
    corrections: int | None,
    preview: bool,
) -> LibraryCases:
    """`changes` are the cases that the files name, and `effects` those that are no longer what they were."""
    outcome = pl.when(pl.col("replaced").any()).then(pl.lit("replaced")).otherwise(pl.lit("added"))
    cases = store.cases_with("id", changes["id"]).join(
        changes.group_by("id").agg(change=outcome), on="id", maintain_order="left"
    )
    counts = {change: cases.filter(change=change).height for change in ("added", "replaced")}
    renamed = effects.filter(pl.col("assembly") != pl.col("past_name"))
    if renamed.height:
        names = listing(f'"{old}" → "{new}"' for old, new in renamed.select("past_name", "assembly").rows())
        note(_("Stored cases got another name: {names}.", names=names))
    overwritten = cases.filter(change="replaced")["assembly"].implode()
    replaced = effects.filter(pl.col("assembly").is_in(overwritten) | (pl.col("change") == "removed"))
    shrunk = replaced.filter(
        (3 * pl.col("bill_lines") < pl.col("past_bill_lines")) | (3 * pl.col("steps") < pl.col("past_steps"))
    )["assembly"]
    said = sentences(
        _("This is a preview: the library is as it was.") * preview,
        _("Assemblies added: {added:,}; replaced: {replaced:,}.", **counts) if cases.height else "",
        _(
            "Is this meant? The new bill or plan is under a third of the old one's size: {names}.",
            names=listing(shrunk),
        )
        * bool(len(shrunk)),
        _("Terms read: {count:,}.", count=terms) if terms else "",
        "" if corrections is None else _("Corrections to the master plan: {count:,}.", count=corrections),
        _('What was replaced is kept, and "grouptech reuse undo" brings it back.')
        * bool(replaced.height and not preview),
    )
    result = _contents("add", store, _listed(cases).with_columns(cases["change"]), said, **counts)
    result.tables["overwritten"] = replaced.select(
        "assembly", "past_bill_lines", "bill_lines", "past_steps", "steps"
    )
    return result


def removed(store: Store, cases: pl.DataFrame, terms: int) -> LibraryCases:
    said = sentences(
        _("Assemblies removed: {count:,}.", count=cases.height) if cases.height else "",
        _("Terms removed: {count:,}.", count=terms) if terms else "",
    )
    table = _listed(cases).with_columns(change=pl.lit("removed"))
    return _contents("remove", store, table, said, removed=cases.height)


def undone(store: Store, state: int, effects: pl.DataFrame) -> LibraryCases:
    counts = {change: effects.filter(change=change).height for change in ("added", "replaced", "removed")}
    said = sentences(
        _("The library is again as it was after change {number}.", number=state)
        if state
        else _("The library is again as it was before its first recorded change."),
        _(
            "Assemblies brought back: {back:,}; removed: {removed:,}.",
            back=effects.height - counts["removed"],
            **counts,
        ),
    )
    return _contents(
        "undo", store, effects.select("assembly", "bill_lines", "mates", "steps", "change"), said, **counts
    )


def listed(store: Store) -> LibraryCases:
    return _contents("list", store, _listed(store.cases().sort("assembly")), "")


def history(changes: pl.DataFrame, state: int) -> LibraryHistory:
    headline = sentences(
        ngettext("{count:,} change is recorded.", "{count:,} changes are recorded.", changes.height),
        _('"grouptech reuse undo" takes back change {number}.', number=state) if state else "",
    )
    words = {"add": _("add"), "remove": _("remove"), "undo": _("undo")}
    titles = {
        "changes": Label(_("Changes")),
        "change": Label(_("Change")),
        "when": Label(_("Date")),
        "command": Label(_("Command"), words=words),
        "effect": Label(_("What it did")),
        "undone": Label(_("Undone")),
        "back_to": Label(_("Back to")),
        "files": Label(_("Files")),
    }
    verbs = {"added": _("added"), "replaced": _("replaced"), "removed": _("removed")}
    effects = [
        "; ".join(f"{verb} {listing(row[outcome], 2)}" for outcome, verb in verbs.items() if row[outcome])
        or listing(row["files"], 2)
        for row in changes.iter_rows(named=True)
    ]
    changes = changes.insert_column(3, pl.Series("effect", effects, pl.String))
    tables, metrics = {"changes": changes}, {"changes": changes.height}
    return LibraryHistory(
        "reuse history",
        _("History"),
        headline,
        {**metrics},
        tables,
        data={**tables},
        labels=labels() | titles,
    )


def bill_table(lines: pl.DataFrame) -> pl.DataFrame:
    """Bill lines as `add` reads them back."""
    if not lines["parent"].count():
        # Without a column of parents, a part that is also an assembly would be exploded.
        lines = lines.with_columns(
            parent=pl.when(pl.col("part").is_in(pl.col("assembly").implode())).then("assembly")
        )
    columns = [
        "assembly",
        "parent",
        "part",
        "description",
        "category",
        "quantity",
        "unit",
        "revision",
        "extra",
    ]
    return _filled(as_columns(lines.select(columns), BILLS))


def exported(store: Store, ids: pl.Series | None) -> Result:
    """Tables that `add` reads back."""
    # In the order in which `add` would number them, so that an export of the export is the same.
    order = store.cases().select(
        "id", late=(pl.col("bill") == 0).cast(int) * (1 + (pl.col("mates") == 0).cast(int))
    )
    bill, mates, steps = (
        store.rows(kind, ids)
        .join(order, on="id", maintain_order="left")
        .sort("late", maintain_order=True)
        .drop("id", "late")
        for kind in ROWS
    )
    cells = (as_cells(steps[name]) for name in LABELS if steps[name].count())
    tables = {
        "boms": bill_table(bill),
        "mates": _filled(as_columns(mates, MATES)),
        "instructions": _filled(as_columns(steps.with_columns(cells), STEPS)),
        "terms": _filled(store.terms()),
        "corrections": store.corrections(),
    }
    tables = {name: table for name, table in tables.items() if table.height}
    count = store.counts()["assemblies"] if ids is None else len(ids)
    headline = ngettext(
        '{count:,} assembly, as tables that "grouptech reuse add" reads back. An .xlsx file holds them all.',
        '{count:,} assemblies, as tables that "grouptech reuse add" reads back. An .xlsx file holds them all.',
        count,
    )
    titles = {"metrics.assemblies": Label(_("Assemblies"))}
    if LANGUAGE.get() == "zh":
        titles |= {key: Label(title) for key, title in CHINESE_EXPORT.items()}
        titles["terms.kind"] = titles["kind"]._replace(words=labels()["then_field"].words)
    return Result("reuse export", _("Case library"), headline, {"assemblies": count}, tables, labels=titles)


def _filled(table: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column for column in table if column.count()])


def _listed(cases: pl.DataFrame) -> pl.DataFrame:
    revision = ["revision"] if cases["revision"].count() else []
    return cases.select("assembly", *revision, bill_lines="bill", mates="mates", steps="steps")


def _contents(command: str, store: Store, cases: pl.DataFrame, said: str, **changes: int) -> LibraryCases:
    counts = store.counts()
    holds = ngettext(
        "The library holds {count:,} assembly, with {lines:,} bill lines and {steps:,} steps.",
        "The library holds {count:,} assemblies, with {lines:,} bill lines and {steps:,} steps.",
        counts["assemblies"],
        lines=counts["bill_lines"],
        steps=counts["steps"],
    )
    return LibraryCases(
        f"reuse {command}",
        _("Case library"),
        sentences(said, holds),
        metrics={**counts, **changes},
        tables={"cases": cases},
        data={"counts": counts, "cases": cases},
        labels=labels(),
    )
