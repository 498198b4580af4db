"""PostgreSQL: reads and writes beside ConnectorX and ADBC, and the server's own limit."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import quote

import adbc_driver_postgresql.dbapi as adbc
import connectorx
import polars as pl
import pyarrow as pa

from .. import report
from ..bench import ROOT, THREADS, Bench, Timed, output_of, timed
from ..engines import Firesteel, Query

ROWS = 3_000_000
READ, WRITE = "Read 3M rows from PostgreSQL", "Write 3M rows to PostgreSQL"
# The time that `psql` takes to move the same binary COPY, without looking at it.
LIMIT = "psql"

# Each table's columns, after its `id`.
TABLES = {
    "numbers": "id % 1000 AS a, id * 7::int8 AS b, random() AS x, random() AS y",
    "orders": """id % 50000 AS customer, (random() * 1e5)::numeric(12, 2) AS price,
        DATE '2020-01-01' + id % 2000 AS day,
        TIMESTAMPTZ '2020-01-01' + id * INTERVAL '1 s' AS placed, id % 3 = 0 AS paid,
        'state ' || id % 7 AS state, nullif(md5(id::text), md5('7')) AS note""",
}
# Each case's table and `sslmode`.
CASES = {
    "numbers": ("numbers", "disable"),
    "orders": ("orders", "disable"),
    "orders, TLS": ("orders", "require"),
}


def run(bench: Bench) -> None:
    reads, writes = ([it for it in CASES if bench.wants(f"{t} {it}")] for t in (READ, WRITE))
    if not reads and not writes:
        return
    with server():
        for table, columns in TABLES.items():
            psql(f"CREATE TABLE {table} AS SELECT id, {columns} FROM generate_series(1, {ROWS}) id")
            psql(f"VACUUM (FREEZE, ANALYZE) {table}")
        ours = Firesteel()
        report.against_peers(READ, {it: race_reads(bench, ours, *CASES[it]) for it in reads})
        report.against_peers(WRITE, {it: race_writes(bench, ours, *CASES[it]) for it in writes})
        ours.close()


@contextmanager
def server() -> Iterator[None]:
    """The throwaway server of the tests, in this process's PG variables."""
    tell_and_wait = ["bash", "-c", "env | grep ^PG; echo ready; cat"]
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [str(ROOT / ".ci" / "postgres"), *tell_and_wait], stdin=pipe, stdout=pipe, text=True
    ) as process:
        assert process.stdout
        for line in process.stdout:
            name, _, value = line.rstrip("\n").partition("=")
            if name == "ready":
                break
            if name.startswith("PG"):
                os.environ[name] = value
        else:
            raise RuntimeError("PostgreSQL did not start")
        yield


def uri(sslmode: str) -> str:
    login = f"{os.environ['PGUSER']}:{quote(os.environ['PGPASSWORD'])}"
    return f"postgresql://{login}@127.0.0.1:{os.environ['PGPORT']}/postgres?sslmode={sslmode}"


def psql(command: str, sslmode: str = "disable") -> str:
    return output_of("psql", "-XqAt", uri(sslmode), "--command", command).strip()


def define_view(ours: Firesteel, name: str, table: str, sslmode: str) -> None:
    url = f"jdbc:postgresql://127.0.0.1:{os.environ['PGPORT']}/postgres?sslmode={sslmode}"
    options = f"url '{url}', dbtable '{table}'"
    ours.execute(f"CREATE OR REPLACE TEMP VIEW {name} USING jdbc OPTIONS ({options})")


def race_reads(bench: Bench, ours: Firesteel, table: str, sslmode: str) -> dict[str, float]:
    """Each reads the whole table into columns, over as many connections as there are cores."""
    define_view(ours, "source", table, sslmode)
    blocks = int(psql(f"SELECT pg_relation_size('{table}') / 8192")) // THREADS + 1
    parts = [
        f"SELECT * FROM {table} WHERE ctid >= '({at},0)' AND ctid < '({at + blocks},0)'"
        for at in range(0, blocks * THREADS, blocks)
    ]

    def by_connectorx() -> pa.Table:
        return connectorx.read_sql(uri(sslmode), parts, return_type="arrow")

    def by_adbc() -> pa.Table:
        with ThreadPoolExecutor(THREADS) as pool:
            return pa.concat_tables(pool.map(partial(read_with_adbc, sslmode), parts))

    def by_psql() -> None:
        copies = [f"\\copy ({part}) TO '/dev/null' (FORMAT binary)" for part in parts]
        with ThreadPoolExecutor(THREADS) as pool:
            list(pool.map(partial(psql, sslmode=sslmode), copies))

    query = Query(table, "SELECT * FROM source")
    own = pl.DataFrame(ours.answer(query)).sort("id")
    for rows in (by_connectorx(), by_adbc()):
        assert pl.DataFrame(rows).cast(own.schema).sort("id").equals(own), "the rows differ"
    peers = {"ConnectorX": timed(by_connectorx), "ADBC": timed(by_adbc), LIMIT: timed(by_psql)}
    return bench.race({ours.name: partial(ours.time, query), **peers})


def read_with_adbc(sslmode: str, query: str) -> pa.Table:
    with adbc.connect(uri(sslmode)) as connection, connection.cursor() as cursor:
        cursor.execute(query)
        return cursor.fetch_arrow_table()


def race_writes(bench: Bench, ours: Firesteel, table: str, sslmode: str) -> dict[str, float]:
    """Each appends rows from its memory to an empty table. ConnectorX only reads."""
    psql(f"CREATE TABLE target (LIKE {table})")
    define_view(ours, "source", table, sslmode)
    define_view(ours, "target", "target", sslmode)
    ours.execute("CACHE TABLE kept AS SELECT * FROM source")
    rows = ours.answer(Query(table, "SELECT * FROM kept"))
    plain = [it.with_type(pa.string()) if it.type == pa.string_view() else it for it in rows.schema]
    rows = rows.cast(pa.schema(plain))

    def by_adbc() -> None:
        with adbc.connect(uri(sslmode)) as connection, connection.cursor() as cursor:
            cursor.adbc_ingest("target", rows, mode="append")
            connection.commit()

    expected = checksum(table)

    def checked(write: Timed) -> float:
        psql("TRUNCATE target; CHECKPOINT")
        seconds = write()
        assert checksum("target") == expected, "the rows differ"
        return seconds

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.copy")
        psql(f"\\copy {table} TO '{file}' (FORMAT binary)")
        writers: dict[str, Timed] = {
            ours.name: partial(ours.execute, "INSERT INTO target SELECT * FROM kept"),
            "ADBC": timed(by_adbc),
            LIMIT: timed(partial(psql, f"\\copy target FROM '{file}' (FORMAT binary)", sslmode)),
        }
        times = bench.race({name: partial(checked, write) for name, write in writers.items()})
    ours.execute("DROP VIEW kept")
    psql("DROP TABLE target")
    return times


def checksum(table: str) -> str:
    return psql(f"SELECT count(*), sum(hash_record(t)) FROM {table} t")
