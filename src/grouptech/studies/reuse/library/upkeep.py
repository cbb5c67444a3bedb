"""Changing the library: cases are added, replaced and removed, and the index is kept in step."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _, listing
from grouptech.core.running import progress
from grouptech.studies.reuse.inputs.additions import Kind
from grouptech.studies.reuse.inputs.bills import name_revisions, revision_name
from grouptech.studies.reuse.library.index import reindex
from grouptech.studies.reuse.library.store import AMONG, Store, in_batches
from grouptech.studies.reuse.methods.retrieval.features import bill_features, mate_features
from grouptech.studies.reuse.methods.text.words import tokens
from grouptech.tables import match_names
from grouptech.tables.values.names import name_key

FEATURES: dict[Kind, Callable[[pl.DataFrame], pl.DataFrame]] = {
    "bill": bill_features,
    "mates": mate_features,
}


def add_cases(store: Store, tables: dict[Kind, pl.DataFrame], in_order: bool) -> pl.DataFrame:
    """Store each assembly's rows in place of those of the same kind. Returns `id`, `kind` and `replaced`.

    The tables are taken out of `tables`, which lets go of their memory.
    """
    changes = [pl.DataFrame(schema={"id": pl.Int32, "kind": pl.String, "replaced": pl.Boolean})]
    earlier: dict[str, str] = {}
    for kind in list(tables):
        with progress(_("Storing the cases")):
            if kind == "bill":
                rows, earlier = _as_bills_of_cases(store, tables.pop(kind))
            else:
                rows = _joined_to_bills(store, kind, tables.pop(kind), earlier)
            runs = rows.drop_in_place("assembly").rle().struct.unnest()
            cases = _cases_for(store, runs["value"], in_order)
            ids = runs["value"].replace_strict(cases["assembly"], cases["id"], return_dtype=pl.Int32)
            rows = rows.with_columns(id=np.repeat(ids.to_numpy(), runs["len"].to_numpy()))
            if features := FEATURES.get(kind):
                old = map(features, store.batches(kind, cases["id"]))
                reindex(store, old, map(features, _batches(rows)))
            for batch in _batches(rows):
                store.put(kind, batch)
                if kind == "bill" and (batch["revision"].count() or cases["revision"].count()):
                    revisions = batch.group_by("id").agg(pl.col("revision").drop_nulls().first())
                    update = "UPDATE cases SET revision = ?2 WHERE id = ?1 AND revision IS NOT ?2"
                    store.connection.executemany(update, revisions.rows())
        changes.append(cases.select("id", kind=pl.lit(kind), replaced=pl.col(kind) > 0).unique())
    return pl.concat(changes)


def _batches(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for ids in in_batches(rows.group_by("id").len("size").sort("id")):
        yield rows.filter(pl.col("id").is_between(ids[0], ids[-1]))


def refuse_namesakes(store: Store, kind: Kind, rows: pl.DataFrame, name: str) -> None:
    """Two unrelated files are often both called BOM.csv. The second must not replace the first."""
    cases = store.cases_with("key", name_key(pl.Series([name]))).filter(pl.col(kind) > 0)
    if cases.height:
        column = "part" if kind == "bill" else "text"
        both = (rows.filter(assembly=name), store.rows(kind, cases["id"]))
        ours, theirs = ({tokens(cell) for cell in table[column]} for table in both)
        if 2 * len(ours & theirs) < len(ours | theirs):
            message = _(
                'The file does not name its assembly, and the library\'s "{name}" has little in common with it. '
                "Give the new assembly a name of its own with --name, or replace the old one.",
                name=name,
            )
            raise InputError(message, option="name", choices=[Choice(_("replace it"), {"name": name})])


def add_corrections(store: Store, corrections: pl.DataFrame) -> int:
    """Store them in place of the earlier ones of the same operations, and count the rows that a planner changed."""
    store.among(f"DELETE FROM corrections WHERE operation {AMONG}", corrections["operation"].unique())
    rows = corrections.drop_nulls("field").with_columns(pl.col("value").fill_null(""))
    store.connection.executemany("INSERT INTO corrections VALUES (NULL, ?, ?, ?, ?, ?)", rows.rows())
    return rows.n_unique(["operation", "slot", "condition"])


def add_terms(store: Store, terms: pl.DataFrame) -> int:
    rows = terms.select(name_key(terms["term"]).alias("key"), "kind", "term", "same_as").rows()
    store.connection.executemany("REPLACE INTO terms VALUES (?, ?, ?, ?)", rows)
    return len(rows)


def remove_cases(store: Store, ids: pl.Series) -> None:
    for kind, features in FEATURES.items():
        reindex(store, old=map(features, store.batches(kind, ids)))
    store.among(f"DELETE FROM documents WHERE id {AMONG}", ids)
    store.among(f"DELETE FROM cases WHERE id {AMONG}", ids)


def remove_terms(store: Store, terms: list[str]) -> int:
    keys = name_key(pl.Series(terms, dtype=pl.String))
    found = [key for (key,) in store.among(f"SELECT key FROM terms WHERE key {AMONG}", keys)]
    if unknown := [term for term, key in zip(terms, keys, strict=True) if key not in found]:
        raise InputError(_("The dictionary has no term {names}.", names=listing(unknown)), option="term")
    store.among(f"DELETE FROM terms WHERE key {AMONG}", keys)
    return len(found)


def named_cases(store: Store, wanted: list[str], option: str) -> pl.DataFrame:
    """The cases that the user names in an option."""
    keys = name_key(pl.Series(wanted, dtype=pl.String).str.strip_chars())
    cases = store.cases_with("key", keys)
    if unknown := pl.Series(wanted, dtype=pl.String).filter(~keys.is_in(cases["key"].implode())).to_list():
        message = _(
            'The library has no case {names}. "grouptech reuse list" names them.', names=listing(unknown)
        )
        raise InputError(message, option=option)
    return cases


def _cases_for(store: Store, assemblies: pl.Series, in_order: bool) -> pl.DataFrame:
    """The case of each name, as the name is spelled here. New ones are numbered by name, unless they are `in_order`."""
    names = (assemblies.unique(maintain_order=True) if in_order else assemblies.unique().sort()).to_frame(
        "assembly"
    )
    names = names.with_columns(key=name_key(names["assembly"]))
    store.connection.executemany("INSERT OR IGNORE INTO cases (name, key) VALUES (?, ?)", names.rows())
    return names.join(store.cases_with("key", names["key"]).drop("assembly"), on="key")


def _as_bills_of_cases(store: Store, lines: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, str]]:
    """The lines under the names of their cases, and by key the cases of those with revisions.

    A stored earlier revision makes way, and keeps its plan.
    """
    waiting = store.cases_without_bill()
    if waiting.height:
        names = lines["assembly"].unique()
        names = names.filter(
            ~name_key(names).is_in(store.cases_with("key", name_key(names))["key"].implode())
        )
        spelled = match_names(
            waiting["assembly"], names, source=_("the library"), target=_("the bills"), report=False
        )
        _rename(store, waiting.with_columns(assembly=spelled).drop_nulls("assembly"))
    if not lines["revision"].count():
        return lines, {}
    incoming = lines.drop_nulls("revision").unique("assembly").select("assembly", "revision")
    incoming = incoming.with_columns(key=name_key(incoming["assembly"]))
    stored = store.cases_with("key", incoming["key"]).drop("assembly")
    stored = stored.join(incoming.select("key", "assembly"), on="key")
    earlier = name_revisions(stored, incoming).join(stored, on=["id", "assembly"], how="anti")
    remove_cases(store, store.cases_with("key", name_key(earlier["assembly"]))["id"])
    _rename(store, earlier)
    named = name_revisions(lines, stored)
    return named, dict(zip(name_key(lines["assembly"]), named["assembly"], strict=True))


def _joined_to_bills(
    store: Store, kind: Kind, rows: pl.DataFrame, with_them: Mapping[str, str]
) -> pl.DataFrame:
    """Mates or steps under the names of the bills that they belong to.

    Those that name no revision belong to the bill that came with them: `with_them` has its case by key.
    """
    cases = name_key(rows["assembly"]).replace_strict(dict(with_them), default=None, return_dtype=pl.String)
    rows = rows.with_columns(
        assembly=pl.when(pl.col("revision").is_null())
        .then(cases)
        .otherwise(None)
        .fill_null(pl.col("assembly"))
    )
    known = store.cases("bill")["assembly"]
    # A plan's revisions need not be its bill's, so they count only where the bill has them too.
    of_earlier_bill = revision_name().is_in(known.implode())
    rows = rows.with_columns(assembly=pl.when(of_earlier_bill).then(revision_name()).otherwise("assembly"))
    rows = name_revisions(rows, _revisions_held(store, kind, rows))
    if known.is_empty():
        return rows
    source = _("the mates") if kind == "mates" else _("the instructions")
    matched = match_names(rows["assembly"], known, source=source, target=_("the library's bills"))
    return rows.with_columns(assembly=matched.fill_null(rows["assembly"]))


def _revisions_held(store: Store, kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
    """The revision of each stored plan or set of mates that `rows` would replace: its own, or else its bill's."""
    names = rows.drop_nulls("revision").select("assembly").unique()
    names = names.with_columns(key=name_key(names["assembly"]))
    cases = names.join(
        store.cases_with("key", names["key"]).filter(pl.col(kind) > 0).drop("assembly"), on="key"
    )
    if kind == "steps":
        own = store.rows(kind, cases["id"]).group_by("id").agg(own=pl.col("revision").first())
        cases = cases.join(own, on="id").with_columns(revision=pl.coalesce("own", "revision"))
    return cases


def _rename(store: Store, cases: pl.DataFrame) -> None:
    rows = cases.select("assembly", name_key(cases["assembly"]).alias("key"), "id").rows()
    store.connection.executemany("UPDATE cases SET name = ?, key = ? WHERE id = ?", rows)
