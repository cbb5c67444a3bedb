"""A project as a file to pass on. Nothing in such a file is trusted, so it is copied row by row and never used itself."""

import io
import sqlite3
from collections.abc import Collection
from contextlib import closing
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter

from grouptech.web.projects.project import MAX_FILES, MAX_RUNS, SCHEMA, Project, check_marks, damaged
from grouptech.web.projects.records import Answers, Form, Run
from grouptech.web.refusal import Refusal

_OBJECTS = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
_MOST_ROWS = 2 * MAX_RUNS + MAX_FILES
_FILE = TypeAdapter(tuple[str, datetime, bool, bytes])


def copy_project(source: Path, target: Path, file: str, private: Collection[str]) -> None:
    """Copy all but the reports and downloads, and the forms and runs of the `private` commands.

    `file` is the source's name for messages.
    """
    try:
        with closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", 60, uri=True)) as db:
            db.execute("PRAGMA trusted_schema = OFF")
            db.execute("PRAGMA cell_size_check = ON")
            db.execute("BEGIN")
            check_marks(db, file)
            if not _is_sound(db):
                raise damaged(file)
            _copy(db, target, private)
    except Refusal:
        raise
    except (sqlite3.Error, ValueError, TypeError):
        raise damaged(file) from None


def _is_sound(db: sqlite3.Connection) -> bool:
    """Only our own tables: a view or a generated column would run the sender's SQL."""
    with closing(sqlite3.connect(":memory:")) as ours:
        ours.executescript(SCHEMA)
        if db.execute(_OBJECTS).fetchall() != ours.execute(_OBJECTS).fetchall():
            return False
    counts = (db.execute(f"SELECT count(*) FROM {table}") for table in ("files", "forms", "answers", "runs"))
    return db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",) and all(
        count.fetchone()[0] <= _MOST_ROWS for count in counts
    )


def _copy(db: sqlite3.Connection, target: Path, private: Collection[str]) -> None:
    project = Project.create(target, str(db.execute("SELECT name FROM project").fetchone()[0]))
    # Keys are worked out afresh, so that no file can pass for another.
    for row in db.execute("SELECT name, added, listed, content FROM files ORDER BY rowid"):
        name, added, listed, content = _FILE.validate_python(row)
        project.add_file(name, io.BytesIO(content), listed=listed, added=added)
    for (text,) in db.execute("SELECT record FROM answers ORDER BY rowid"):
        project.keep_answers(Answers.model_validate_json(text))
    for (text,) in db.execute("SELECT record FROM forms"):
        if (form := Form.model_validate_json(text)).command not in private:
            project.keep_form(form.command, form.entries)
    for (text,) in db.execute("SELECT record FROM runs ORDER BY rowid"):
        if (run := Run.model_validate_json(text)).command not in private:
            project.keep_run(run)
