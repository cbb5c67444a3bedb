"""The library's SQLite file. One `with` block is one transaction, on a connection of its own."""

import json
import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _
from grouptech.core.running import check_cancelled
from grouptech.studies.reuse.inputs.additions import Kind
from grouptech.studies.reuse.inputs.bills import LINE
from grouptech.studies.reuse.inputs.instructions import STEP_ROW
from grouptech.studies.reuse.inputs.master_plans import CORRECTION
from grouptech.studies.reuse.inputs.mates import MATE_ROW

VERSION = 2
APPLICATION_ID = 0x47544C42
WAIT_SECONDS = 120
BATCH_ROWS = 200_000
_HELD_KB = 64_000

ROWS: dict[Kind, pl.Schema] = {"bill": LINE, "mates": MATE_ROW, "steps": STEP_ROW}

_SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
CREATE TABLE cases (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, key TEXT NOT NULL UNIQUE, revision TEXT,
    bill INTEGER NOT NULL DEFAULT 0, mates INTEGER NOT NULL DEFAULT 0, steps INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE documents (kind TEXT, id INTEGER, body TEXT NOT NULL, PRIMARY KEY (kind, id));
CREATE TABLE terms (key TEXT, kind TEXT, term TEXT NOT NULL, same_as TEXT, PRIMARY KEY (key, kind));
CREATE TABLE postings (feature TEXT PRIMARY KEY, cases BLOB NOT NULL, weights BLOB NOT NULL);
CREATE TABLE derived (name TEXT PRIMARY KEY, body BLOB NOT NULL)
"""
_SINCE_VERSION_2 = (
    """changes (
        id INTEGER PRIMARY KEY, moment TEXT NOT NULL, command TEXT NOT NULL, files TEXT NOT NULL,
        parent INTEGER NOT NULL, restored INTEGER, cases TEXT
    )""",
    "kept (change INTEGER, source TEXT, row, body TEXT, PRIMARY KEY (change, source, row))",
    """corrections (
        id INTEGER PRIMARY KEY, operation TEXT NOT NULL, field TEXT NOT NULL, slot INTEGER, condition TEXT, value TEXT
    )""",
)
_CASE = pl.Schema(
    {"id": pl.Int32, "assembly": pl.String, "key": pl.String, "revision": pl.String}
    | dict.fromkeys(ROWS, pl.Int64)
)
AMONG = "IN (SELECT value FROM json_each(?))"


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def among(self, sql: str, values: Iterable[Any] | pl.Series) -> list[Any]:
        """The rows of a statement whose one parameter is the list for `AMONG`."""
        listed = values.to_list() if isinstance(values, pl.Series) else list(values)
        return self.connection.execute(sql, [json.dumps(listed)]).fetchall()

    def cases(self, having: Kind | None = None) -> pl.DataFrame:
        """`id`, `assembly`, `key`, `revision`, and the number of rows of each kind."""
        return self._cases(having or "TRUE")

    def cases_without_bill(self) -> pl.DataFrame:
        return self._cases("NOT bill")

    def cases_with(self, column: Literal["id", "key"], values: pl.Series) -> pl.DataFrame:
        return self._cases(f"{column} {AMONG}", json.dumps(values.unique().to_list()))

    def _cases(self, condition: str, *parameters: str) -> pl.DataFrame:
        sql = f"SELECT id, name, key, revision, bill, mates, steps FROM cases WHERE {condition} ORDER BY id"
        return pl.DataFrame(self.connection.execute(sql, parameters).fetchall(), _CASE, orient="row")

    def next_id(self) -> int:
        return int(self.connection.execute("SELECT coalesce(max(id), 0) + 1 FROM cases").fetchone()[0])

    def counts(self) -> dict[str, int]:
        sums = "SELECT count(*), total(bill), total(mates), total(steps), (SELECT count(*) FROM terms)"
        row = self.connection.execute(f"{sums} FROM cases").fetchone()
        return dict(zip(("assemblies", "bill_lines", "mates", "steps", "terms"), map(int, row), strict=True))

    def rows(self, kind: Kind, ids: pl.Series | None = None) -> pl.DataFrame:
        """`id`, `assembly` and the rows of one kind, for these cases or for all."""
        sql = f"SELECT id, name, body FROM documents JOIN cases USING (id) WHERE kind = '{kind}'"
        if ids is None:
            found = self.connection.execute(f"{sql} ORDER BY id").fetchall()
        else:
            found = self.among(f"{sql} AND id {AMONG} ORDER BY id", ids.unique())
        schema = ROWS[kind]
        lists = pl.Struct({name: pl.List(dtype) for name, dtype in schema.items()})
        bodies = pl.DataFrame(found, {"id": pl.Int32, "assembly": pl.String, "body": pl.String}, orient="row")
        length = pl.col(schema.names()[0]).list.len()
        blanks = [
            pl.col(name).fill_null(pl.lit(None, kind).repeat_by(length)) for name, kind in schema.items()
        ]
        with decoding():
            frame = bodies.with_columns(pl.col("body").str.json_decode(lists)).unnest("body")
            return frame.with_columns(blanks).explode(schema.names())

    def batches(self, kind: Kind, ids: pl.Series) -> Iterator[pl.DataFrame]:
        """`rows`, a few cases at a time."""
        sizes = self.cases_with("id", ids).select("id", size=kind).filter(pl.col("size") > 0)
        return (self.rows(kind, batch) for batch in in_batches(sizes))

    def put(self, kind: Kind, rows: pl.DataFrame) -> None:
        """Replace the rows of one kind for each `id` in `rows`."""
        filled = [name for name in ROWS[kind] if rows[name].null_count() < rows.height]
        batch = rows.group_by("id").agg(filled).sort("id")
        bodies = batch.select("id", pl.struct(filled).struct.json_encode())
        stored = dict(
            self.among(f"SELECT id, body FROM documents WHERE kind = '{kind}' AND id {AMONG}", batch["id"])
        )
        sizes = batch[filled[0]].list.len()
        new = [
            (size, *row)
            for size, row in zip(sizes, bodies.rows(), strict=True)
            if _differs(row[1], stored.get(row[0]))
        ]
        self.connection.executemany(
            f"REPLACE INTO documents VALUES ('{kind}', ?, ?)", (row[1:] for row in new)
        )
        self.connection.executemany(f"UPDATE cases SET {kind} = ? WHERE id = ?", (row[:2] for row in new))

    def terms(self) -> pl.DataFrame:
        rows = self.connection.execute("SELECT term, kind, same_as FROM terms ORDER BY kind, key").fetchall()
        return pl.DataFrame(rows, dict.fromkeys(["term", "kind", "same_as"], pl.String), orient="row")

    def corrections(self) -> pl.DataFrame:
        rows = self.connection.execute(
            f"SELECT {', '.join(CORRECTION)} FROM corrections ORDER BY id"
        ).fetchall()
        return pl.DataFrame(rows, CORRECTION, orient="row")

    def derived(self, name: str) -> bytes | None:
        row = self.connection.execute("SELECT body FROM derived WHERE name = ?", [name]).fetchone()
        return None if row is None else bytes(row[0])

    @property
    def edition(self) -> bytes | None:
        """A value that every change to the cases renews."""
        return self.derived("edition")

    def forget_derived(self) -> None:
        self.connection.execute("DELETE FROM derived")
        self.connection.execute("INSERT INTO derived VALUES ('edition', ?)", [uuid.uuid4().bytes])


def in_batches(cases: pl.DataFrame) -> Iterator[pl.Series]:
    """Runs of the cases' `id` whose `size` comes to about `BATCH_ROWS`, so that memory does not grow with a change."""
    for _number, batch in cases.group_by(pl.col("size").cum_sum() // BATCH_ROWS, maintain_order=True):
        check_cancelled()
        yield batch["id"]


def _differs(body: str, stored: str | None) -> bool:
    """Apart from columns that are empty, which a document has if others in its file fill them."""
    if stored is None or stored == body:
        return stored is None
    with decoding():
        ours, theirs = (
            {k: v for k, v in json.loads(text).items() if set(v) != {None}} for text in (body, stored)
        )
    return ours != theirs


@contextmanager
def reading(path: Path) -> Iterator[Store]:
    """One consistent view of the library. Keep the block short: an add cannot finish until it ends."""
    with _opened(path, "BEGIN") as store:
        yield store


@contextmanager
def writing(path: Path, *, create: bool = False, keep: bool = True) -> Iterator[Store]:
    """All of the block's changes, or none of them; without `keep`, none."""
    target = path if keep or path.exists() else Path(":memory:")
    with _opened(target, "BEGIN IMMEDIATE", create=create, upgrade=True) as store:
        store.forget_derived()
        yield store
        check_cancelled()
        if not keep:
            store.connection.execute("ROLLBACK")


@contextmanager
def decoding() -> Iterator[None]:
    """Stored bytes that make no sense in this block are reported as a damaged library."""
    try:
        yield
    except (ValueError, LookupError, TypeError, pl.exceptions.PolarsError) as error:
        raise sqlite3.DatabaseError from error


def remember(path: Path, edition: bytes | None, name: str, body: bytes) -> None:
    """Keep something slow to work out, unless the library is busy, read-only or has changed meanwhile."""
    with suppress(InputError), _opened(path, "BEGIN IMMEDIATE", wait=0.2) as store:
        if store.edition == edition:
            store.connection.execute("REPLACE INTO derived VALUES (?, ?)", [name, body])


@contextmanager
def _opened(
    path: Path, begin: str, *, create: bool = False, upgrade: bool = False, wait: float | None = None
) -> Iterator[Store]:
    if not create and not path.exists():
        message = _('The library {file} does not exist. Create it with "grouptech reuse add".', file=path)
        raise InputError(message, input="library")
    try:
        with closing(sqlite3.connect(path, timeout=0.1, isolation_level=None)) as connection:
            # All but the largest changes stay in memory until the commit, so readers go on meanwhile. A
            # write-ahead log would do that too, but is unsafe on the network drives where plants keep shared files.
            _patiently(connection, f"PRAGMA cache_size = -{_HELD_KB}", wait)
            _patiently(connection, begin, wait)
            if _patiently(connection, "SELECT count(*) FROM sqlite_master", wait).fetchone()[0]:
                _check_format(connection, path)
            elif create:
                for statement in _SCHEMA.split(";"):
                    connection.execute(statement)
            else:
                message = _(
                    'The library {file} is empty. Fill it with "grouptech reuse add".', file=path.name
                )
                raise InputError(message, input="library")
            _bring_up_to_date(connection, upgrade)
            yield Store(connection)
            if connection.in_transaction:
                _patiently(connection, "COMMIT", wait)
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path) from None
        message = _("The library {file} cannot be used just now ({reason}).", file=path, reason=error)
        raise InputError(message, input="library") from None


def _bring_up_to_date(connection: sqlite3.Connection, for_good: bool) -> None:
    """Version 2 only adds tables. A reader gets empty stand-ins, so that the file stays as it is."""
    if connection.execute("PRAGMA user_version").fetchone()[0] < VERSION:
        for table in _SINCE_VERSION_2:
            connection.execute(f"CREATE {'' if for_good else 'TEMP'} TABLE {table}")
        if for_good:
            connection.execute(f"PRAGMA user_version = {VERSION}")


def _damaged(path: Path) -> InputError:
    message = _("{file} is damaged, or is not a grouptech case library.", file=path.name)
    return InputError(message, input="library")


def _patiently(connection: sqlite3.Connection, sql: str, wait: float | None) -> sqlite3.Cursor:
    """Wait for a lock in short turns, since SQLite's own wait cannot be cancelled."""
    for _turn in range(int((WAIT_SECONDS if wait is None else wait) * 10)):
        try:
            return connection.execute(sql)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                raise
        check_cancelled()
    return connection.execute(sql)


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _damaged(path)
    if connection.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        message = _("{file} was saved by a newer grouptech. Upgrade to open it.", file=path.name)
        raise InputError(message, input="library")
