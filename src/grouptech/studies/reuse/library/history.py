"""Every earlier state of the library. A change keeps the before-image of each row that it touches.

The log only grows: an undo is one more change, so what it takes away is kept too.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.studies.reuse.library.index import reindex
from grouptech.studies.reuse.library.store import Store, writing
from grouptech.studies.reuse.library.upkeep import FEATURES
from grouptech.tables.settings import reading

# By table: the columns of its key, and its other columns.
_KEPT = {
    "cases": (("id",), ("name", "key", "revision", "bill", "mates", "steps")),
    "documents": (("id", "kind"), ("body",)),
    "terms": (("key", "kind"), ("term", "same_as")),
    "corrections": (("id",), ("operation", "field", "slot", "condition", "value")),
}
_EFFECT = pl.Schema(
    dict.fromkeys(("assembly", "past_name", "revision", "change"), pl.String)
    | dict.fromkeys(("bill_lines", "mates", "steps", "past_bill_lines", "past_mates", "past_steps"), pl.Int64)
)
_EFFECTS = """
SELECT coalesce(name, was), was, revision,
    CASE WHEN name IS NULL THEN 'removed' WHEN was IS NULL THEN 'added' ELSE 'replaced' END,
    bill, mates, steps, json_extract(body, '$[4]'), json_extract(body, '$[5]'), json_extract(body, '$[6]')
FROM (SELECT *, json_extract(body, '$[1]') AS was FROM kept WHERE change = ? AND source = 'cases') AS kept
LEFT JOIN cases ON id = json_extract(kept.row, '$[0]') WHERE coalesce(name, was) IS NOT NULL ORDER BY 1
"""
_OUTCOMES = ("added", "replaced", "removed")


class Change:
    """The change that an open transaction is making."""

    def __init__(self, store: Store, command: str) -> None:
        self.store, self._sql = store, store.connection.execute
        self._before = current_state(store)
        files = [Path(path).name for path in dict.fromkeys(reading().paths)]
        row = (
            datetime.now().astimezone().isoformat(timespec="seconds"),
            command,
            json.dumps(files),
            self._before,
        )
        self.id = self._sql(
            "INSERT INTO changes (moment, command, files, parent) VALUES (?, ?, ?, ?)", row
        ).lastrowid
        # Triggers, so that no statement can replace a row without keeping it.
        self._sql("PRAGMA recursive_triggers = ON")
        for table, (key, others) in _KEPT.items():
            for event, row_ in (("INSERT", "NEW"), ("UPDATE", "OLD"), ("DELETE", "OLD")):
                image = "NULL" if event == "INSERT" else _array(row_, *key, *others)
                self._sql(
                    f"CREATE TEMP TRIGGER keep_{event}_{table} AFTER {event} ON {table} BEGIN "
                    f"INSERT INTO kept SELECT {self.id}, '{table}', {_array(row_, *key)}, {image} WHERE NOT EXISTS "
                    f"(SELECT 1 FROM kept WHERE change = {self.id} AND source = '{table}' "
                    f"AND row = {_array(row_, *key)}); END"
                )

    def effects(self) -> pl.DataFrame:
        """Each case that it has altered so far: its name and sizes now and before, and the `change`."""
        return pl.DataFrame(self._sql(_EFFECTS, [self.id]).fetchall(), _EFFECT, orient="row")

    def record(self) -> None:
        effects = self.effects()
        names = {outcome: effects.filter(change=outcome)["assembly"].to_list() for outcome in _OUTCOMES}
        self._sql(
            "UPDATE changes SET cases = ? WHERE id = ?", [json.dumps(names, ensure_ascii=False), self.id]
        )

    def restore(self, state: int | None) -> int:
        """Go back to the library as it was after change `state`, by default the one before the last."""
        if state is None:
            if not self._before:
                raise InputError(_("There is nothing to undo."), input="library")
            (state,) = self._sql("SELECT parent FROM changes WHERE id = ?", [self._before]).fetchone()
        elif state >= (self.id or 0):
            message = _('There is no change {number}. "grouptech reuse history" lists them.', number=state)
            raise InputError(message, option="to")
        # Of each row that has changed since, its first before-image. SQLite takes the other columns from that row.
        images = "SELECT row, body, min(change) FROM kept WHERE change > ? AND source = ? GROUP BY row"
        kept = {table: self._sql(images, [state, table]).fetchall() for table in _KEPT}
        ids = pl.Series([json.loads(row)[0] for row, *_rest in kept["documents"]], dtype=pl.Int32)
        self._index(ids, present=False)
        for table, (key, others) in _KEPT.items():
            where, marks = " AND ".join(f"{column} = ?" for column in key), ", ".join("?" * len(key + others))
            self.store.connection.executemany(
                f"DELETE FROM {table} WHERE {where}", (json.loads(k[0]) for k in kept[table])
            )
            rows = (json.loads(body) for _row, body, _change in kept[table] if body)
            self.store.connection.executemany(
                f"INSERT INTO {table} ({', '.join(key + others)}) VALUES ({marks})", rows
            )
        self._index(ids, present=True)
        restored = self._sql(
            "SELECT coalesce(restored, id) FROM changes WHERE id = ?", [state]
        ).fetchone() or [0]
        self._sql("UPDATE changes SET restored = ? WHERE id = ?", [restored[0], self.id])
        return int(state)

    def _index(self, ids: pl.Series, present: bool) -> None:
        for kind, features in FEATURES.items():
            found = map(features, self.store.batches(kind, ids))
            reindex(self.store, **{"new" if present else "old": found})


@contextmanager
def changing(path: Path, command: str, *, create: bool = False, preview: bool = False) -> Iterator[Change]:
    """One change, recorded in the history. A preview is rolled back."""
    with writing(path, create=create, keep=not preview) as store:
        change = Change(store, command)
        yield change
        change.record()


def current_state(store: Store) -> int:
    """The add or removal that left the library as it is now; 0 for the library before its history."""
    last = store.connection.execute("SELECT coalesce(restored, id) FROM changes ORDER BY id DESC").fetchone()
    return int(last[0]) if last else 0


def changes(store: Store) -> pl.DataFrame:
    """Every change, the newest first. An add or removal is `undone` unless the present state descends from it."""
    rows = store.connection.execute("SELECT * FROM changes ORDER BY id DESC").fetchall()
    parents, state, standing = {row[0]: row[4] for row in rows}, current_state(store), set()
    while state:
        standing.add(state)
        state = parents[state]
    table = [
        (
            *(number, datetime.fromisoformat(moment).replace(tzinfo=None), command),
            *(restored is None and number not in standing, restored),
            *map(json.loads(cases).get, _OUTCOMES),
            json.loads(files),
        )
        for number, moment, command, files, _parent, restored, cases in rows
    ]
    types = {
        "change": pl.Int64,
        "when": pl.Datetime,
        "command": pl.String,
        "undone": pl.Boolean,
        "back_to": pl.Int64,
    }
    return pl.DataFrame(table, types | dict.fromkeys((*_OUTCOMES, "files"), pl.List(pl.String)), orient="row")


def _array(row: str, *columns: str) -> str:
    return f"json_array({', '.join(f'{row}.{column}' for column in columns)})"
