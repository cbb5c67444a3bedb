"""One project's file. Every change is one transaction, so a killed server loses nothing that it confirmed."""

import io
import json
import shutil
import sqlite3
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from http import HTTPStatus
from pathlib import Path
from typing import IO, NamedTuple

from grouptech.core.messages import _
from grouptech.web.projects.records import MAX_NAME, Answers, Form, Pairs, Run
from grouptech.web.refusal import Refusal
from grouptech.web.uploads import key_of

APPLICATION_ID = 0x47545052
VERSION = 1
MAX_BYTES, MAX_FILES, MAX_RUNS = 4_000_000_000, 1000, 5000

SCHEMA = """
CREATE TABLE project (name TEXT NOT NULL);
CREATE TABLE files (key TEXT PRIMARY KEY, name TEXT NOT NULL, added TEXT NOT NULL, listed INTEGER NOT NULL, content BLOB NOT NULL);
CREATE TABLE forms (command TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE answers (key TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE runs (key TEXT PRIMARY KEY, command TEXT NOT NULL, number INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE outputs (run TEXT REFERENCES runs ON DELETE CASCADE, kind TEXT, content BLOB NOT NULL, PRIMARY KEY (run, kind));
"""  # noqa: E501


class File(NamedTuple):
    key: str
    name: str
    """As the user's computer calls it. Only ever shown."""
    added: datetime
    listed: bool
    """The user's own, and not one that a page wrote."""
    size: int


class Project:
    def __init__(self, path: Path) -> None:
        self.path, self.key = path, path.stem

    @classmethod
    def create(cls, path: Path, name: str) -> "Project":
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
        with closing(sqlite3.connect(path)) as db:
            db.executescript(f"PRAGMA auto_vacuum = FULL; BEGIN; {marks} {SCHEMA}")
            db.execute("INSERT INTO project VALUES (?)", [name[:MAX_NAME]])
            db.commit()
        return cls(path)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            # "rw" does not bring back a project that was deleted meanwhile.
            with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=rw", 60, uri=True)) as db, db:
                check_marks(db, self.path.name)
                db.execute("PRAGMA foreign_keys = ON")
                yield db
        except sqlite3.DatabaseError as error:
            message = _("The project cannot be read or written ({reason}).", reason=error)
            raise Refusal(HTTPStatus.CONFLICT, message) from None

    @property
    def name(self) -> str:
        with self._open() as db:
            return str(db.execute("SELECT name FROM project").fetchone()[0])

    def rename(self, name: str) -> None:
        with self._open() as db:
            db.execute("UPDATE project SET name = ?", [name[:MAX_NAME]])

    def files(self) -> dict[str, File]:
        """The newest first."""
        with self._open() as db:
            rows = db.execute(
                "SELECT key, name, added, listed, length(content) FROM files ORDER BY rowid DESC"
            )
            return {row[0]: File(*row[:2], datetime.fromisoformat(row[2]), *row[3:]) for row in rows}  # type: ignore[call-arg]

    def add_file(
        self, name: str, content: IO[bytes], *, listed: bool = True, added: datetime | None = None
    ) -> str:
        key, size = key_of(name, content), content.seek(0, io.SEEK_END)
        with self._open() as db:
            row = [key, name, (added or datetime.now()).isoformat(timespec="seconds"), listed, size]
            new = db.execute("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, zeroblob(?))", row)
            if new.rowcount and new.lastrowid:
                _check_room(db)
                content.seek(0)
                with db.blobopen("files", "content", new.lastrowid) as blob:
                    shutil.copyfileobj(content, blob, 1 << 20)
        return key

    def content(self, key: str) -> bytes:
        with self._open() as db:
            row = db.execute("SELECT content FROM files WHERE key = ?", [key]).fetchone()
        if row is None:
            raise Refusal(HTTPStatus.GONE, _("The project no longer has this file. Choose it again."))
        return bytes(row[0])

    def delete_file(self, key: str) -> None:
        with self._open() as db:
            db.execute("DELETE FROM files WHERE key = ?", [key])

    def forms(self) -> dict[str, Pairs]:
        with self._open() as db:
            forms = [Form.model_validate_json(text) for (text,) in db.execute("SELECT record FROM forms")]
        return {form.command: form.entries for form in forms}

    def keep_form(self, command: str, entries: Pairs) -> None:
        record = Form(command=command, entries=entries).model_dump_json()
        with self._open() as db:
            db.execute("REPLACE INTO forms VALUES (?, ?)", [command, record])

    def answers(self) -> list[Answers]:
        """The newest first."""
        with self._open() as db:
            rows = db.execute("SELECT record FROM answers ORDER BY rowid DESC")
            return [Answers.model_validate_json(text) for (text,) in rows]

    def keep_answers(self, answers: Answers) -> None:
        key = json.dumps([answers.command, answers.input, answers.header])
        with self._open() as db:
            db.execute("REPLACE INTO answers VALUES (?, ?)", [key, answers.model_dump_json()])

    def runs(self, command: str | None = None) -> list[Run]:
        """The oldest first."""
        with self._open() as db:
            rows = db.execute(
                "SELECT record FROM runs WHERE coalesce(command = ?, 1) ORDER BY number", [command]
            )
            return [Run.model_validate_json(text) for (text,) in rows]

    def run(self, key: str | None) -> Run | None:
        with self._open() as db:
            row = db.execute("SELECT record FROM runs WHERE key = ?", [key]).fetchone()
        return Run.model_validate_json(row[0]) if row else None

    def keep_run(self, run: Run, outputs: Mapping[str, bytes] = {}) -> None:
        """A run without a number gets the next one."""
        packed = [(run.key, kind, zlib.compress(content, 1)) for kind, content in outputs.items()]
        with self._open() as db:
            db.execute("BEGIN IMMEDIATE")
            (last,) = db.execute("SELECT max(number) FROM runs WHERE command = ?", [run.command]).fetchone()
            run = run.model_copy(update={"number": run.number or (last or 0) + 1})
            db.execute(
                "INSERT INTO runs VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET record = excluded.record",
                [run.key, run.command, run.number, run.model_dump_json()],
            )
            db.executemany("REPLACE INTO outputs VALUES (?, ?, ?)", packed)
            if outputs:
                _check_room(db)

    def delete_run(self, key: str) -> None:
        """The files that a page wrote for it go too."""
        with self._open() as db:
            db.execute("DELETE FROM runs WHERE key = ?", [key])
            db.execute(
                "DELETE FROM files WHERE NOT listed AND NOT EXISTS (SELECT 1 FROM"
                " (SELECT record FROM runs UNION ALL SELECT record FROM forms) WHERE instr(record, files.key))"
            )

    def add_output(self, run: str, kind: str, content: bytes) -> None:
        row = [kind, zlib.compress(content, 1), run]
        with self._open() as db:
            db.execute("REPLACE INTO outputs SELECT key, ?, ? FROM runs WHERE key = ?", row)

    def output(self, run: str, kind: str) -> bytes | None:
        with self._open() as db:
            row = db.execute("SELECT content FROM outputs WHERE run = ? AND kind = ?", [run, kind]).fetchone()
        return zlib.decompress(row[0]) if row else None

    def outputs(self, run: str) -> set[str]:
        with self._open() as db:
            return {kind for (kind,) in db.execute("SELECT kind FROM outputs WHERE run = ?", [run])}


def check_marks(db: sqlite3.Connection, file: str) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise damaged(file)
    if db.execute("PRAGMA user_version").fetchone()[0] > VERSION:
        message = _("{file} was saved by a newer grouptech. Upgrade to open it.", file=file)
        raise Refusal(HTTPStatus.CONFLICT, message)


def damaged(file: str) -> Refusal:
    return Refusal(HTTPStatus.BAD_REQUEST, _("{file} is damaged, or is not a grouptech project.", file=file))


def _check_room(db: sqlite3.Connection) -> None:
    size, files, runs = db.execute(
        "SELECT page_count * page_size, (SELECT count(*) FROM files WHERE listed), (SELECT count(*) FROM runs)"
        " FROM pragma_page_count, pragma_page_size"
    ).fetchone()
    if size > MAX_BYTES or files > MAX_FILES or runs > MAX_RUNS:
        message = _(
            "A project holds up to {size:,} MB, {files:,} files and {runs:,} runs. Delete some, or start another project.",
            size=MAX_BYTES // 10**6,
            files=MAX_FILES,
            runs=MAX_RUNS,
        )
        raise Refusal(HTTPStatus.INSUFFICIENT_STORAGE, message)
