"""A table or a query from a database, through SQLAlchemy. No message or report holds the password."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import polars as pl

from grouptech.core.errors import InputError
from grouptech.core.messages import _, listing
from grouptech.core.running import check_cancelled
from grouptech.tables.formats.limits import check_shape

if TYPE_CHECKING:
    from ssl import SSLContext

    from sqlalchemy import URL, Connection

_BATCH = 50_000
# What pg8000 takes for each of libpq's modes. None tries TLS, and goes on without.
_UNVERIFIED_TLS = {"disable": False, "allow": None, "prefer": None, "require": True}
_VERIFIED_TLS = ("verify-ca", "verify-full")
_NO_COMMAND = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|/\*(?!M?!).*?\*/""", re.DOTALL)
# INSERT and TRUNCATE are also functions. SQL Server needs no semicolon between statements.
_WRITING = re.compile(
    r"(?i)(?<![\w.@#$])(?:alter|begin|call|commit|create|delete|drop|exec|execute|grant|into|merge|rename|revoke"
    r"|rollback|update|(?:insert|truncate)(?!\s*\())\b|;(?=\s*[^\s;])"
)


def is_url(source: object) -> bool:
    return isinstance(source, str) and re.match(r"\s*(?:jdbc:)?[A-Za-z][\w+]+://", source) is not None


def read_database(address: str, query: str | None, name: str) -> tuple[pl.DataFrame, str]:
    """The rows, and a name for the source that is safe to show."""
    try:
        import sqlalchemy as sa
    except ImportError:
        message = _('Reading a database needs SQLAlchemy. Install grouptech with its "all" extra.')
        raise InputError(message) from None
    address = address.strip().removeprefix("jdbc:")
    address, _hash, table = address.partition("#") if "#" in address.rpartition("@")[2] else (address, "", "")
    query = query or table
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # An unescaped @ would make the rest of the password pass for the host, which errors repeat.
    if url is None or (url.host and "@" in f"{url.host}{url.database}"):
        raise InputError(
            _(
                "The database URL must look like postgresql://user:password@host/name. Write @ in a password as %40."
            )
        )
    label = f"{url.get_backend_name()}:{PureWindowsPath(url.database or '').name}"
    if not query:
        message = _(
            "{source}: say what to read, with --query {input}=TABLE or a SELECT.", source=label, input=name
        )
        raise InputError(message, option="query")
    try:
        return _fetch(url, query, label), label
    except (sa.exc.SQLAlchemyError, ImportError, OSError, TypeError) as error:
        reason = _reason(getattr(error, "orig", error), url)
    # Raised out here, so that the driver's error is not chained to it.
    shown = url.set(query={}).render_as_string(hide_password=True) if url.host else label
    raise InputError(_("{source} could not be read: {reason}", source=shown, reason=reason))


def _reason(error: Exception, url: "URL") -> str:
    # pg8000 passes on the server's fields, of which M is the message.
    reason = str(error.args[0].get("M") if error.args and isinstance(error.args[0], dict) else error)
    options = [values for key, values in url.normalized_query.items() if re.search("(?i)pass|pwd|odbc", key)]
    for secret in filter(None, [url.password, *(value for values in options for value in values)]):
        reason = reason.replace(secret, "***").replace(quote(secret), "***")
    return reason


def _fetch(url: "URL", query: str, label: str) -> pl.DataFrame:
    import sqlalchemy as sa

    options: dict[str, Any] = {}
    if url.drivername in ("postgres", "postgresql", "postgresql+pg8000"):
        options = {"ssl_context": _tls(url)}
        url = url.set(drivername="postgresql+pg8000")
        url = url.difference_update_query(["sslmode", "sslrootcert", "sslcert", "sslkey"])
    elif url.get_backend_name() == "sqlite":
        file = url.database or ""
        file = file if "uri" in url.query and file.startswith("file:") else f"file:{quote(file)}"
        url = url.set(database=file).update_query_dict({"mode": "ro", "uri": "true"})
    is_table = not re.match(r"\s*(\(|--|/\*|(select|with)\s)", query, re.IGNORECASE)
    if not is_table and url.get_backend_name() not in ("postgresql", "sqlite"):
        _refuse_writing(query, label)
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)
    if is_table:
        schema, _dot, table = query.rpartition(".")
        whole = sa.select(sa.text("*")).select_from(sa.table(table, schema=schema or None))
        query = str(whole.compile(dialect=type(engine.dialect)(paramstyle="named")))  # type: ignore[call-arg]
    columns: list[list[object]] = []
    # The connection is never committed.
    with engine.connect() as connection:
        for headers, rows in _batches(connection, query):
            check_cancelled()
            if len(set(headers)) < len(headers):
                raise InputError(
                    _("{source}: two columns of the query share a name. Rename one with AS.", source=label)
                )
            columns = columns or [[] for _header in headers]
            if not (rows and headers):
                break
            for column, values in zip(columns, zip(*rows, strict=True), strict=True):
                column.extend(values)
            check_shape(len(columns[0]), len(headers), label)
    return pl.DataFrame(map(_column, headers, columns))


def _refuse_writing(query: str, label: str) -> None:
    """SQL Server has no read-only transaction, and in Oracle a change to a table's layout commits by itself."""
    if found := _WRITING.search(_NO_COMMAND.sub(" ", query)):
        message = _(
            '{source}: the query must be one SELECT, but has "{word}". If that is a name, put it in quotes.',
            source=label,
            word=found[0],
        )
        raise InputError(message, option="query")


def _batches(connection: "Connection", query: str) -> Iterator[tuple[list[str], Sequence[Any]]]:
    """Headers and rows, without end, from a session that the database itself keeps from writing."""
    from sqlalchemy import text

    if connection.dialect.name in ("postgresql", "mysql", "mariadb", "oracle"):
        connection.exec_driver_sql("SET TRANSACTION READ ONLY")
    if isinstance(driver := connection.connection.driver_connection, sqlite3.Connection):
        # The file is open read-only, and no other may be opened beside it. The driver takes one statement.
        driver.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    if connection.dialect.name == "postgresql":
        # Drivers would run a whole script, whose COMMIT ends the read-only transaction. So the query travels
        # as a value, and the server opens a cursor on it, which it does only for one statement.
        connection.execute(text("SELECT set_config('grouptech.query', :query, true)"), {"query": query})
        connection.exec_driver_sql(
            "DO $$ DECLARE answer refcursor := 'answer'; "
            "BEGIN OPEN answer NO SCROLL FOR EXECUTE current_setting('grouptech.query'); END $$"
        )
        while True:
            result = connection.exec_driver_sql(f"FETCH {_BATCH} FROM answer")
            yield list(result.keys()), result.fetchall()
    result = connection.execute(text(query.replace(":", r"\:")))
    while True:
        yield list(result.keys()), result.fetchmany(_BATCH)


def _tls(url: "URL") -> "SSLContext | bool | None":
    """libpq's `sslmode`, `sslrootcert`, `sslcert` and `sslkey`, which URLs carry and pg8000 does not know."""
    import ssl

    said = {key: values[-1] for key, values in url.normalized_query.items()}
    mode, authority = said.get("sslmode", "prefer"), said.get("sslrootcert")
    if mode not in (modes := [*_UNVERIFIED_TLS, *_VERIFIED_TLS]):
        wanted = _("one of: {choices}", choices=listing(modes))
        raise InputError(
            _('{option} is "{value}", but must be {wanted}.', option="sslmode", value=mode, wanted=wanted)
        )
    if mode == "disable" or not (mode in _VERIFIED_TLS or authority or "sslcert" in said):
        return _UNVERIFIED_TLS[mode]
    context = ssl.create_default_context(cafile=None if authority == "system" else authority)
    context.check_hostname = mode == "verify-full" or authority == "system"
    if not (mode in _VERIFIED_TLS or authority):
        context.verify_mode = ssl.CERT_NONE
    if "sslcert" in said:
        context.load_cert_chain(said["sslcert"], said.get("sslkey"))
    return context


def _column(header: str, values: Sequence[object]) -> pl.Series:
    kinds = {type(value) for value in values} - {type(None)}
    if kinds <= {int, float} or kinds == {timedelta}:
        return pl.Series(header, values, strict=False)
    return pl.Series(header, [None if value is None else str(value) for value in values], pl.String)
