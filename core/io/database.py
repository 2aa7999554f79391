"""Read the result of a query. Nothing is written, and no message or name holds a password."""

import os
import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import pyarrow as pa

from churnsift.core.base.control import Control
from churnsift.core.base.errors import FileError, InputError, OptionError, StoppedError
from churnsift.core.io.cells import as_strings
from churnsift.core.io.frames import from_cells, read_arrow
from churnsift.core.io.grid import Grid
from churnsift.core.io.header import distinct_names
from churnsift.core.schema import limits
from churnsift.core.schema.names import identifier_rank, name_key

if TYPE_CHECKING:  # both are slow to import
    from sqlalchemy import URL, Connection
    from sqlglot import exp

BATCH_CELLS = 200_000
CONNECT_SECONDS, WATCH_SECONDS = 10, 0.1
_URL = re.compile(r"\s*[A-Za-z][\w+:]+://")
_DIALECTS = {"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}  # as sqlglot has them
_SECRET = "(?i)pass|pwd|secret|token|key|odbc"  # in the name of a URL's parameter
_NAME = r"""(?:"[^"]+"|\[[^]]+\]|`[^`]+`|\w[\w $&-]*)"""  # of a table, or of its schema
_STATEMENT = re.compile(
    r"(?i)(select|with|values|table|from|insert|update|delete|merge|replace|drop|create|alter|"
    r"truncate|grant|revoke|call|exec\w*|pragma|vacuum|attach|copy|set|show|explain|begin|lock)\s"
)
_EXAMPLE = "postgresql://user:password@host/database or sqlite:///file.db"


def is_url(source: object) -> bool:
    """Whether the source is a database's URL, and not a path or data."""
    return isinstance(source, str) and bool(_URL.match(source))


def without_passwords(text: str) -> str:
    """The text with any password masked, so that a message can repeat what the user typed.

    That may be a connection string in the wrong place or form.
    """
    text = re.sub(r"(:/+[^\s:/@]*:)\S*@", r"\1***@", text)
    return re.sub(r"(?i)\b(password|pwd)(\s*=\s*)('[^']*'|[^\s;&]+)", r"\1\2***", text)


def _parsed(text: str) -> "URL":
    from sqlalchemy import exc, make_url

    try:
        url = make_url(re.sub(r"^postgres(?=[:+])", "postgresql", text.strip()))
    except (exc.ArgumentError, ValueError):
        raise OptionError(f"The database's URL cannot be read. Write it as {_EXAMPLE}.") from None
    # The rest of such a password would pass for the host, which messages name.
    if url.username and "@" in f"{url.host}{url.database}{url.query}":
        raise OptionError("The database's URL has a second @. In a password, write it as %40.")
    return url


def address(text: str) -> str:
    """The URL for display, without the user and the parameters, which can hold a password too."""
    url = _parsed(text)
    return str(url.create(url.drivername, host=url.host, port=url.port, database=url.database))


def _statement(url: "URL", query: str | None) -> tuple[str, "exp.Expr"]:
    """The SQL to send and its syntax tree, after checking that it is one read-only query.

    A table's name stands for all of that table.
    """
    import sqlglot
    from sqlglot import exp

    if not (query := (query or "").strip().rstrip(";")):
        raise OptionError("A database needs a query, or the name of a table. Give one.", "query")
    name = _DIALECTS.get(url.get_backend_name(), url.get_backend_name())
    dialect = name if sqlglot.Dialect.get(name) else None
    if re.fullmatch(rf"{_NAME}(?:\.{_NAME})*", query) and not _STATEMENT.match(query):
        parts = (
            part
            if re.fullmatch(r"\w+", part)
            else exp.to_identifier(part.strip('"[]` '), True).sql(dialect)
            for part in re.findall(_NAME, query)
        )
        query = f"SELECT * FROM {'.'.join(parts)}"
    try:
        trees = sqlglot.parse(query, read=dialect)
    except sqlglot.errors.SqlglotError as error:
        near = "".join(f" near '{e['highlight']}'" for e in getattr(error, "errors", [])[:1])
        raise OptionError(
            f"The query cannot be read{near}. Correct it, or make it a view and select from that.",
            "query",
        ) from None
    statements = [t for t in trees if t and not isinstance(t, exp.Semicolon)]
    tree = statements[0] if len(statements) == 1 else None
    if not isinstance(tree, exp.Query) or tree.find(exp.DML, exp.DDL, exp.Into, exp.Lock):
        raise OptionError("A database is only read. Give one SELECT that changes nothing.", "query")
    return query, tree


def table_name(text: str, query: str | None) -> str | None:
    """The name of the first stored table that the query reads, if it reads one."""
    from sqlglot import exp

    tree = _statement(_parsed(text), query)[1]
    cte_names = {part.alias for part in tree.find_all(exp.CTE)}
    names = (table.name for table in tree.find_all(exp.Table))
    return next((name for name in names if name and name not in cte_names), None)


def _sqlite_uri(path: PurePath) -> str:
    r"""A read-only SQLite URI. A Windows share's server is part of the path, not the host.

    >>> from pathlib import PureWindowsPath
    >>> _sqlite_uri(PureWindowsPath(r"\\server\share\my crm.db"))
    'file:////server/share/my%20crm.db?mode=ro'
    >>> _sqlite_uri(PureWindowsPath(r"C:\data\crm#1.db"))
    'file:///C:/data/crm%231.db?mode=ro'
    """
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text if text.startswith('/') else f'/{text}'}?mode=ro"


def _read_infinity_as_blank(connection: Any) -> None:
    """PostgreSQL's date 'infinity' says that there is no end, and psycopg would raise on it."""
    from psycopg import adapt, postgres, pq

    oids = [postgres.types[name].oid for name in ("date", "timestamp", "timestamptz")]
    default_loaders = {oid: connection.adapters.get_loader(oid, pq.Format.TEXT) for oid in oids}

    class FiniteLoader(adapt.Loader):  # the compiled loaders cannot be subclassed, only wrapped
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self._default = default_loaders[oid](oid, context)

        def load(self, data: Any) -> Any:
            return None if bytes(data).endswith(b"infinity") else self._default.load(data)

    for oid in oids:
        connection.adapters.register_loader(oid, FiniteLoader)


@contextmanager
def _read_only(url: "URL", control: Control) -> Iterator["Connection"]:
    """A connection whose transaction is never committed.

    Where the database can refuse writes, it is told to.
    """
    from sqlalchemy import NullPool, create_engine

    backend, engine_options = url.get_backend_name(), dict[str, Any]()

    def open_file() -> sqlite3.Connection:
        file = sqlite3.connect(_sqlite_uri(Path(url.database or "").resolve()), uri=True)
        file.set_progress_handler(lambda: control.is_cancelled, 100_000)
        return file

    if backend == "sqlite":
        engine_options["creator"] = open_file
    elif backend == "postgresql" and "psycopg" in url.get_driver_name():
        defaults = {"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8"}
        url = url.set(query={**defaults, **url.query})
    with create_engine(url, poolclass=NullPool, **engine_options).connect() as connection:
        if backend == "postgresql":
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        elif backend in ("mysql", "mariadb"):
            connection.exec_driver_sql("START TRANSACTION READ ONLY")
        if connection.dialect.driver == "psycopg":
            _read_infinity_as_blank(connection.connection.driver_connection)
        yield connection


@contextmanager
def _cancelling(connection: "Connection", control: Control) -> Iterator[None]:
    """Cancel the running statement once `control` is cancelled, if the driver has a way to.

    A server's own time limit would start again at each fetch.
    """
    driver, finished = connection.connection.driver_connection, threading.Event()
    methods = (getattr(driver, name, None) for name in ("cancel_safe", "cancel", "interrupt"))
    cancel = next(filter(None, methods), lambda: None)

    def watch() -> None:
        while not finished.wait(WATCH_SECONDS):
            if control.is_cancelled:
                with suppress(Exception):  # the connection may be gone
                    cancel()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _joined(pieces: list[pa.Array]) -> pa.Array:
    """Join a column's batches, whose types can differ, if only by one being all blank."""
    kinds = {piece.type for piece in pieces if piece.null_count < len(piece)}
    if len(kinds) > 1:
        pieces, kinds = list(map(as_strings, pieces)), set()
    kind = next(iter(kinds), pa.large_string())
    return pa.concat_arrays([piece.cast(kind) for piece in pieces])


def _fetch(connection: "Connection", query: str, control: Control) -> pa.Table:
    streamed = connection.execution_options(stream_results=True, no_parameters=True)
    with closing(streamed.exec_driver_sql(query)) as result:
        names, batches, rows, size = list(result.keys()), [], 0, 0
        for batch in result.partitions(max(min(BATCH_CELLS // max(len(names), 1), 5000), 1)):
            batches.append([from_cells(cells) for cells in zip(*batch, strict=True)])
            rows, size = rows + len(batch), size + sum(piece.nbytes for piece in batches[-1])
            limits.check_result(rows, len(names), size)
            if control.is_cancelled:
                raise TimeoutError
            control.report(f"Read {rows:,} rows")
    if not rows:
        raise FileError("The query gave no rows. Check its conditions.", "query")
    columns = [_joined(list(pieces)) for pieces in zip(*batches, strict=True)]
    return pa.table(columns, distinct_names(names, len(names), []))


def _reason(error: Exception, url: "URL") -> str:
    """The first line of a driver's error, with the URL's secrets masked."""
    text = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
    secrets = [url.password]
    for name, values in url.normalized_query.items():
        if re.search(_SECRET, name):
            secrets += values
    for secret in filter(None, secrets):
        text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
    return " ".join(text.split())[:300].rstrip(".")


def _result(text: str, query: str | None, control: Control) -> pa.Table:
    """Run the query, and turn any failure into an error that holds no password."""
    from sqlalchemy import exc

    url, connected = _parsed(text), False
    query, control = _statement(url, query)[0], control.within(limits.MAX_QUERY_SECONDS)
    try:
        with _read_only(url, control) as connection:
            connected = True
            with _cancelling(connection, control):
                return _fetch(connection, query, control)
    except (ImportError, exc.NoSuchModuleError) as error:
        raise OptionError(
            f"There is no driver for '{url.drivername}' ({_reason(error, url)}). Check the start "
            "of the URL, or install SQLAlchemy's driver for that database."
        ) from None
    except InputError:
        raise
    except Exception as error:  # a driver's own errors can quote the whole connection string
        reason = _reason(error, url)
        if control.stopped:
            raise StoppedError("The query was stopped, and nothing was loaded.") from None
        if not connected:
            what = "path" if url.get_backend_name() == "sqlite" else "address and password"
            text = f"The database cannot be reached: {reason}. Check its {what}."
        elif getattr(error, "connection_invalidated", False):
            text = f"The connection was lost midway ({reason}). Nothing was used. Try again."
        elif control.is_cancelled:
            text = f"The query was cancelled after {limits.MAX_QUERY_SECONDS:,g} s. Let it do less."
        elif getattr(getattr(error, "orig", error), "sqlite_errorname", "") == "SQLITE_INTERRUPT":
            raise KeyboardInterrupt from None  # SQLite swallows Ctrl-C
        else:
            text = f"The query failed: {reason}. Correct it."
    raise FileError(text)  # out here, so that it does not carry the driver's error along


def _sorted(result: pa.Table) -> pa.Table:
    """The rows in a fixed order.

    A database returns them in any order, and a table's split goes by their positions.
    """
    names = sorted(result.column_names, key=lambda name: (-identifier_rank(name), name_key(name)))
    return result.sort_by([(name, "ascending") for name in names])


def read_database(text: str, query: str | None, sort: bool) -> Grid:
    """Read a query's result from the database at the URL `text`, in a fixed order if `sort`."""
    result = _result(text, query, Control())
    return read_arrow(_sorted(result) if sort else result)


def as_parquet(text: str, query: str, are_records: bool, control: Control) -> bytes:
    """A query's result as a Parquet file, which holds nothing of where it came from."""
    from pyarrow import parquet

    with limits.of_records() if are_records else nullcontext():
        result = _result(text, query, control)
    file = pa.BufferOutputStream()
    parquet.write_table(result if are_records else _sorted(result), file)
    return bytes(file.getvalue())
