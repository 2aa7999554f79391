"""Fixtures: the databases that queries are run on, whose table is named customers by default."""

import io
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import pytest

from support import needed

ZONE = "America/New_York"  # of the sessions, so that a query that forgets about zones fails
PASSWORD = "made-up/p@ss"
TYPES = {"b": "boolean", "i": "bigint", "f": "float8", "M": "timestamp"}


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Sqlite:
    dialect = "sqlite"

    def __init__(self):
        self.tables = {}

    def store(self, frame, name="customers"):
        self.tables[name] = frame

    def query(self, sql):
        with closing(sqlite3.connect(":memory:")) as database:
            for name, frame in self.tables.items():
                frame.to_sql(name, database, index=False)
            return pd.read_sql(sql, database)


class Duckdb(Sqlite):
    dialect = "duckdb"

    def query(self, sql):
        import duckdb

        with duckdb.connect() as database:
            database.execute(f"SET TimeZone = '{ZONE}'")
            for name, frame in self.tables.items():
                database.from_df(frame).create(quoted(name))
            return database.execute(sql).df()


class Postgres:
    dialect = "postgres"

    def __init__(self, programs, folder):
        self._psql = [programs / "psql", "-XqA", "--csv", "-h", folder, "-U", "tests", "postgres"]
        self._folder = folder

    def url(self, password=PASSWORD):
        """Of a user who needs a password, and may do anything."""
        return f"postgresql://analyst:{quote(password, safe='')}@/postgres?host={self._folder}"

    def run(self, *commands, given=b""):
        done = subprocess.run(
            [*self._psql, "-v", "ON_ERROR_STOP=1", *(f"--command={c}" for c in commands)],
            input=given,
            capture_output=True,
            env=os.environ | {"PGCLIENTENCODING": "UTF8"},
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def store(self, frame, types=None, name="customers"):
        types = {n: TYPES.get(c.dtype.kind, "text") for n, c in frame.items()} | (types or {})
        zoned = dict.fromkeys(frame.select_dtypes("datetimetz"), "timestamptz")
        columns = ", ".join(f"{quoted(own)} {kind}" for own, kind in (types | zoned).items())
        self.run(
            f"DROP TABLE IF EXISTS {quoted(name)}; CREATE TABLE {quoted(name)} ({columns})",
            rf"COPY {quoted(name)} FROM STDIN (FORMAT csv, NULL '\N')",
            given=frame.to_csv(index=False, header=False, na_rep=r"\N").encode(),
        )

    def export(self):
        return self.run("COPY customers TO STDOUT (FORMAT csv, HEADER)")

    def query(self, sql):
        text = io.BytesIO(self.run(given=sql.encode()))
        return pd.read_csv(text, dtype={0: str}, keep_default_na=False, na_values=[""])


@pytest.fixture(scope="session")
def postgres():
    """A server of its own, which listens only on a socket in a private folder."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = debian[-1] if debian else shutil.which("initdb")
    needed(initdb and os.name == "posix", "PostgreSQL's initdb is not installed")
    programs = Path(initdb).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, stdout=subprocess.DEVNULL, check=True)

        run("initdb", "-U", "tests", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        access = Path(folder, "data", "pg_hba.conf")
        access.write_text(f"local all analyst scram-sha-256\n{access.read_text()}")
        options = f"-k {folder} -c listen_addresses= -c fsync=off -c jit=off -c timezone={ZONE}"
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "start")
        try:
            server = Postgres(programs, folder)
            server.run(f"CREATE ROLE analyst SUPERUSER LOGIN PASSWORD '{PASSWORD}'")
            yield server
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    if request.param == "postgres":
        return request.getfixturevalue("postgres")
    return {"sqlite": Sqlite, "duckdb": Duckdb}[request.param]()
