"""Checks that Delta tables go both ways between Firesteel and delta-rs."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.feather
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from deltalake.exceptions import DeltaError
from interchange import PLAIN, POINT, RICH, ROWS, Firesteel, check, column

ALL_TYPES = RICH.append_column("short", column([-(2**15), 2**15 - 1], pa.int16())).append_column(
    "point",
    column([{"n": 1, "tags": ["a"]}, {"n": None, "tags": None}], POINT),
)
PARTITIONS = {
    "text": column(
        ["in/out", "in%2Fout", "k=v", "a b+c", "Zürich ✓", "#?:*'", "null"], pa.string()
    ),
    "number": column([-(2**63), 0], pa.int64()),
    "x": column([-1.5, 1e-7], pa.float64()),
    "flag": column([True, False], pa.bool_()),
    "price": column([Decimal("0.05"), Decimal("9999999.90")], pa.decimal128(9, 2)),
    **{name: RICH[name] for name in ["day", "instant", "local"]},
}
# Ascending values, of which each pair makes a file. Statistics round or cut many of them.
BOUNDS = {
    "number": pa.array([-(2**63), -1, 2**53 + 1, 2**53 + 3, 2**63 - 2, 2**63 - 1]),
    "single": pa.array([-0.3, -0.1, 0.1, 0.3, 0.7, float("inf")], pa.float32()),
    "x": pa.array([float("-inf"), -1e300, 0.1, 0.3, 1e300, float("nan")]),
    "price": pa.array(map(Decimal, ["-9.99", "-0.07", "0.07", "0.29", "1.1", "9999999.99"])),
    "wide": pa.array([Decimal(f"{10**20}.{n:010}") for n in range(6)], pa.decimal128(38, 10)),
    "text": pa.array(["", "a", "b" * 99 + "a", "b" * 99 + "z", "ü" * 99, "😀" * 99]),
    "day": pa.array([date(year, 1, 1) for year in [1, 1582, 1969, 1970, 2024, 9999]]),
    "instant": pa.array([datetime(2024, 1, 1, 0, 0, 0, 333 * n + 1, UTC) for n in range(6)]),
    "local": pa.array([datetime(1969, 1, 1, 0, 0, 0, 333 * n + 1) for n in range(6)]),
    "flag": pa.array([False, False, False, True, True, True]),
    "sparse": pa.array([None, None, None, 1, 2, 3]),
}
FEED = {"delta.enableChangeDataFeed": "true"}


class Ours:
    """A table, as Firesteel works on it."""

    name = "Firesteel"

    def __init__(self, us: Firesteel, path: Path) -> None:
        self.us, self.path, self.table = us, path, f"delta.`{path}`"

    def sql(self, statement: str, rows: pa.Table = PLAIN, *options: object) -> None:
        """The statement has `rows` as the table `t`."""
        pyarrow.feather.write_feather(rows, source := self.us.path("rows.arrow"), "uncompressed")
        self.us.sql(source, statement, *options)

    def query(self, statement: str) -> pa.Table:
        self.sql(statement, PLAIN, "--output", output := self.us.path("read.arrow"))
        return pa.ipc.open_file(output).read_all()

    def create(self, rows: pa.Table, by: Sequence[str] = (), **properties: str) -> None:
        clauses = f"PARTITIONED BY ({', '.join(by)})" if by else ""
        if properties:
            pairs = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
            clauses += f" TBLPROPERTIES ({pairs})"
        self.sql(f"CREATE TABLE {self.table} USING delta {clauses} AS SELECT * FROM t", rows)

    def append(self, rows: pa.Table) -> None:
        self.sql(f"INSERT INTO {self.table} BY NAME SELECT * FROM t", rows)

    def upsert(self, rows: pa.Table) -> None:
        clauses = "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
        self.sql(f"MERGE INTO {self.table} old USING t ON old.id = t.id {clauses}", rows)

    def delete(self, condition: str) -> None:
        self.sql(f"DELETE FROM {self.table} WHERE {condition}")

    def compact(self) -> None:
        self.sql(f"OPTIMIZE {self.table}")

    def constrain(self, name: str, condition: str) -> None:
        self.sql(f"ALTER TABLE {self.table} ADD CONSTRAINT {name} CHECK ({condition})")

    def read(self, version: int | None = None, where: str = "true") -> pa.Table:
        moment = "" if version is None else f"VERSION AS OF {version}"
        return self.query(f"SELECT * FROM {self.table} {moment} WHERE {where}")

    def changes(self, start: int) -> pa.Table:
        return self.query(f"SELECT * FROM table_changes('{self.table}', {start})")


class Theirs:
    """A table, as delta-rs works on it."""

    name = "delta-rs"

    def __init__(self, path: Path) -> None:
        self.path = path

    def create(self, rows: pa.Table, by: Sequence[str] = (), **properties: str) -> None:
        write_deltalake(self.path, rows, partition_by=list(by), configuration=properties)

    def append(self, rows: pa.Table) -> None:
        write_deltalake(self.path, rows, mode="append")

    def upsert(self, rows: pa.Table) -> None:
        merge = DeltaTable(self.path).merge(rows, "old.id = t.id", "t", "old")
        merge.when_matched_update_all().when_not_matched_insert_all().execute()

    def delete(self, condition: str) -> None:
        DeltaTable(self.path).delete(condition)

    def compact(self) -> None:
        DeltaTable(self.path).optimize.compact()

    def constrain(self, name: str, condition: str) -> None:
        DeltaTable(self.path).alter.add_constraint({name: condition})

    def read(self, version: int | None = None, where: str = "true") -> pa.Table:
        tables = QueryBuilder().register("t", DeltaTable(self.path, version))
        return pa.table(tables.execute(f"SELECT * FROM t WHERE {where}").read_all())

    def changes(self, start: int) -> pa.Table:
        return pa.table(DeltaTable(self.path).load_cdf(start).read_all())


Side = Ours | Theirs


def same(name: str, found: pa.Table, expected: pa.Table, keys: Sequence[str] = ("id",)) -> None:
    """Compares rows in any order."""

    def ordered(table: pa.Table) -> pa.Table:
        rows = table.select(keys).to_pylist()
        order = sorted(range(len(rows)), key=lambda at: list(rows[at].values()))
        # pyarrow cannot take from views, but it can slice them.
        return pa.concat_tables([table.slice(0, 0), *(table.slice(at, 1) for at in order)])

    check(name, ordered(found), ordered(expected))


def accounts(ids: range, note: str) -> pa.Table:
    parts = [["a/b", "c d", None][number % 3] for number in ids]
    return pa.table({"id": ids, "note": [note] * len(ids), "part": pa.array(parts, pa.string())})


def all_types(writer: Side, reader: Side) -> None:
    writer.create(ALL_TYPES)
    same("all types", reader.read(), ALL_TYPES)
    reader.upsert(ALL_TYPES.slice(100, 100))
    same("all types, rewritten", writer.read(), ALL_TYPES)


def partitions(writer: Side, reader: Side) -> None:
    rows = pa.table({"id": range(ROWS), **PARTITIONS}).slice(0, 48)
    writer.create(rows.slice(0, 24), list(PARTITIONS))
    reader.append(rows.slice(24))
    for side in (writer, reader):
        same(f"partitions, read by {side.name}", side.read(), rows)
    for condition, kept in [
        ("text = 'in%2Fout'", pc.field("text") == "in%2Fout"),
        ("text IS NULL", pc.field("text").is_null()),
        ("day > DATE '2000-01-01'", pc.field("day") > date(2000, 1, 1)),
    ]:
        same(f"partitions where {condition}", reader.read(where=condition), rows.filter(kept))
    reader.delete("text = 'a b+c'")
    kept = (pc.field("text") != "a b+c") | pc.field("text").is_null()
    same("a deleted partition", writer.read(), rows.filter(kept))


def statistics(writer: Side, reader: Side) -> None:
    """A bound that is too tight would make the reader skip the file of a value."""
    rows = pa.table({"id": range(6), **BOUNDS})
    writer.create(rows.slice(0, 2))
    for start in (2, 4):
        writer.append(rows.slice(start, 2))
    conditions = [
        (f"{name} {equals(value)}", [at for at, it in enumerate(values) if repr(it) == repr(value)])
        for name, values in BOUNDS.items()
        for value in values
    ]
    if isinstance(reader, Ours):
        select = f"SELECT {{}} AS test, id FROM {reader.table} WHERE {{}}"
        tests = (select.format(at, condition) for at, (condition, _) in enumerate(conditions))
        found = reader.query(" UNION ALL ".join(tests))
        answers = [found.filter(pc.field("test") == at) for at in range(len(conditions))]
    else:
        answers = [reader.read(where=condition) for condition, _ in conditions]
        skipping = DeltaTable(reader.path).to_pyarrow_dataset()
        for name in ["number", "price", "day", "text"]:
            fragments = skipping.get_fragments(pc.field(name) == BOUNDS[name][1])
            assert len(list(fragments)) == 1, f"the bounds of {name} skip no file"
    for (condition, ids), answer in zip(conditions, answers, strict=True):
        assert sorted(answer["id"].to_pylist()) == ids, f"{condition}: {answer['id']}"
    print("ok statistics")


def equals(value: pa.Scalar) -> str:
    """The end of a condition that both engines take to mean just this value."""
    data_type, plain = value.type, value.as_py()
    if plain is None:
        return "IS NULL"
    if pa.types.is_decimal(data_type):
        return f"= CAST('{plain}' AS DECIMAL({data_type.precision}, {data_type.scale}))"
    if pa.types.is_floating(data_type):
        return f"= CAST('{plain}' AS {'FLOAT' if data_type == pa.float32() else 'DOUBLE'})"
    return f"= {plain}" if isinstance(plain, int) else f"= '{plain}'"


def changes(writer: Side, reader: Side, **properties: str) -> None:
    """The two take turns at one table. Each then reads all its versions, and its change feed."""
    versions = [accounts(range(100), "first")]
    writer.create(versions[0], ["part"], **FEED, **properties)
    feed: list[pa.Table] = []

    def commit(**kinds: pa.Table) -> None:
        gone = [rows for kind, rows in kinds.items() if kind in ("delete", "update_preimage")]
        new = [rows for kind, rows in kinds.items() if kind in ("insert", "update_postimage")]
        ids = pa.array([number for rows in gone for number in rows["id"].to_pylist()], pa.int64())
        for kind, rows in kinds.items():
            rows = rows.append_column("_change_type", pa.repeat(kind, len(rows)))
            feed.append(rows.append_column("_commit_version", pa.repeat(len(versions), len(rows))))
        versions.append(pa.concat_tables([versions[-1].filter(~pc.field("id").isin(ids)), *new]))

    for side, end, divisor in [(reader, 100, 7), (writer, 150, 11)]:
        side.append(added := accounts(range(end, end + 30), "appended"))
        commit(insert=added)
        side.compact()
        commit()
        side.upsert(merged := accounts(range(end + 20, end + 50), "merged"))
        commit(update_preimage=added[20:], update_postimage=merged[:10], insert=merged[10:])
        side.delete(f"id % {divisor} = 0")
        commit(delete=versions[-1].filter(pc.field("id").isin(range(0, 200, divisor))))
    for side in (writer, reader):
        for version, rows in enumerate(versions):
            same(f"version {version}, read by {side.name}", side.read(version), rows)
        found = side.changes(1).drop_columns("_commit_timestamp")
        keys = ["_commit_version", "id", "_change_type"]
        same(f"the change feed, read by {side.name}", found, pa.concat_tables(feed), keys)


def checkpoints(writer: Side, reader: Side) -> None:
    rows = accounts(range(50), "kept")
    writer.create(rows[:10], ["part"], **{"delta.checkpointInterval": "3"})
    for side, start in [(writer, 10), (reader, 30)]:
        side.append(rows[start : start + 10])
        side.append(pa.concat_tables([rows[start + 10 : start + 20], accounts(range(90, 99), "")]))
        side.delete("id >= 90")
        if isinstance(side, Theirs):
            DeltaTable(side.path).create_checkpoint()
        # Without the commits before it, the other side has only the checkpoint to go by.
        log = side.path / "_delta_log"
        version = json.loads((log / "_last_checkpoint").read_text())["version"]
        assert version == DeltaTable(side.path).version()
        for file in log.glob("0*"):
            if int(file.name[:20]) < version:
                file.unlink()
        other = reader if side is writer else writer
        same(f"a checkpoint of {side.name}", other.read(), rows[: start + 20])


def constraints(writer: Side, reader: Side) -> None:
    writer.create(rows := accounts(range(10), "first"))
    writer.constrain("small", "id < 20 AND note <> 'it''s bad'")
    for bad in (accounts(range(15, 25), "late"), accounts(range(5, 15), "it's bad")):
        for write in (reader.append, reader.upsert):
            assert fails(write, bad), f"{reader.name} breaks a constraint"
    reader.append(more := accounts(range(10, 20), "late"))
    same("constraints", writer.read(), pa.concat_tables([rows, more]))


def fails(write: Callable[[pa.Table], Any], rows: pa.Table) -> bool:
    try:
        write(rows)
    except (subprocess.CalledProcessError, DeltaError):
        return True
    return False


def column_mapping(writer: Side, reader: Side) -> None:
    writer.create(ALL_TYPES[:100], ["place"], **{"delta.columnMapping.mode": "name"})
    reader.append(ALL_TYPES[100:200])
    ours = writer if isinstance(writer, Ours) else reader
    assert isinstance(ours, Ours)
    ours.sql(f"ALTER TABLE {ours.table} RENAME COLUMN text TO `a, b`")
    ours.sql(f"ALTER TABLE {ours.table} DROP COLUMN big")
    expected = ALL_TYPES[:200].rename_columns({"text": "a, b"}).drop_columns("big")
    for side in (writer, reader):
        same(f"column mapping, read by {side.name}", side.read(), expected)


def deletion_vectors(writer: Side, reader: Side) -> None:
    """Neither side writes any, but each must work on a table that has the feature."""
    changes(writer, reader, **{"delta.enableDeletionVectors": "true"})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the firesteel command")
    program = parser.parse_args().program
    tests: list[Callable[[Side, Side], None]] = [all_types, partitions, statistics, changes]
    tests += [checkpoints, constraints, column_mapping, deletion_vectors]
    with tempfile.TemporaryDirectory() as folder:
        us = Firesteel(program, Path(folder), count())
        for test in tests:
            for direction in (1, -1):
                path = us.path("a table")
                sides: list[Side] = [Ours(us, path), Theirs(path)]
                writer, reader = sides[::direction]
                print(f"{test.__name__}, in a table that {writer.name} creates")
                test(writer, reader)


if __name__ == "__main__":
    main()
