"""Checks that Iceberg tables go both ways between Firesteel, pyiceberg and Spark."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote, urlparse
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable, Table
from pyiceberg.transforms import BucketTransform, MonthTransform

# Iceberg's runtime needs this very minor version of Spark.
PYSPARK = "pyspark==4.1.*"
RUNTIME, RUNTIME_VERSION = "iceberg-spark-runtime-4.1_2.13", "1.11.0"
TOOLS = Path(__file__).resolve().parent.parent / "target" / "iceberg"

# Both engines compute the same rows from this.
ROWS = """
select id, cast(id % 7 - 3 as int) as small, id % 2 = 0 as flag,
  cast(if(id % 50 = 0, 'NaN', cast(id / 4 as string)) as double) as x, cast(id % 3 as float) as y,
  cast((id - 300) / 100 as decimal(9, 2)) as price, cast(id * -77 as decimal(30, 4)) as wide,
  element_at(array('', '_a', 'in/out', 'Zürich ✓ and more than sixteen', null),
    cast(id % 5 + 1 as int)) as text,
  cast(cast(id % 3 as string) as binary) as raw,
  date_add(date '1969-12-01', cast(id % 70 as int)) as day,
  timestamp_seconds(id * 700 - 100000) as instant,
  cast(timestamp_seconds(id * 20 - 4000) as timestamp_ntz) as local,
  named_struct('n', id % 4, 'tags', array('a', null)) as point,
  map('k', array(named_struct('v', id))) as scores
from range({}, {})
"""
PARTITIONINGS = [
    "days(instant), bucket(3, id)",
    "months(day), truncate(2, text), flag",
    "hours(local), truncate(4, small)",
    "years(instant), bucket(2, price), bucket(2, text), truncate(500, price)",
    "text, y, raw",
    "bucket(2, day), bucket(2, instant), bucket(2, raw), point.n",
]
# Each engine prunes by the partitions and the bounds that the other wrote.
FILTERS = [
    "id in (17, 404)",
    "small = -3 and flag",
    "(text = '' or text = 'Zürich ✓ and more than sixteen') and y = 1",
    "text is null or price = -2.5",
    "instant < timestamp '1969-12-31 03:00:00' or local >= timestamp_ntz '1970-01-01 02:00:00'",
    "day = date '1969-12-31' and raw = cast('1' as binary)",
    "x between 100 and 140 and point.n = 2",
]


@dataclass
class Firesteel:
    program: Path
    folder: Path
    settings: str = ""

    def run(self, sql: str, *options: str) -> str:
        command = [str(self.program), "sql", *options, f"set time zone 'UTC'; {self.settings}{sql}"]
        done = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True)
        return done.stdout

    def read(self, query: str) -> pa.Table:
        output = self.folder / "result.parquet"
        self.run(query, "--output", str(output), "--mode", "overwrite")
        return pq.read_table(output)


def check_equal(what: str, ours: pa.Table, theirs: pa.Table) -> None:
    def rows(table: pa.Table) -> list[str]:
        plain = table.cast(ours.schema).to_pylist()
        return sorted(json.dumps(row, default=str) for row in plain)

    assert ours.column_names == theirs.column_names, (what, ours.schema, theirs.schema)
    assert ours.num_rows > 0, what
    left, right = rows(ours), rows(theirs)
    assert left == right, (what, len(left), len(right), sorted(set(left) ^ set(right))[:4])
    print(f"ok: {what}", flush=True)


def with_pyiceberg(us: Firesteel) -> None:
    expected = us.read(ROWS.format(0, 600))
    for version, partitioning in zip([1, 2, 3], PARTITIONINGS, strict=False):
        path = us.folder / f"to_pyiceberg_{version}"
        us.run(f"""create table iceberg.`{path}` partitioned by ({partitioning})
            tblproperties ('format-version' = {version}) as {ROWS.format(0, 300)};
            insert into iceberg.`{path}` {ROWS.format(300, 600)}""")
        table: Table = StaticTable.from_metadata(str(path))
        check_equal(f"pyiceberg reads version {version}", expected, table.scan().to_arrow())
        one = table.scan(row_filter="id = 404")
        assert one.to_arrow()["id"].to_pylist() == [404]
        assert len(list(one.plan_files())) < len(list(table.scan().plan_files()))

    path = us.folder / "required"
    us.run(f"""create table iceberg.`{path}` (id bigint not null);
        insert into iceberg.`{path}` values (7)""")
    assert StaticTable.from_metadata(str(path)).scan().to_arrow()["id"].to_pylist() == [7]

    warehouse = us.folder / "pyiceberg"
    catalog = SqlCatalog("py", uri=f"sqlite:///{us.folder}/py.db", warehouse=f"file://{warehouse}")
    catalog.create_namespace("db")
    plain = expected.cast(pa.schema([field.remove_metadata() for field in expected.schema]))
    table = catalog.create_table("db.t", plain.schema)
    table.append(plain.slice(0, 200))
    with table.update_spec() as spec:
        spec.add_field("day", MonthTransform()).add_field("id", BucketTransform(3))
    table.append(plain.slice(200))
    table.delete("id < 10")
    with table.update_schema() as schema:
        schema.rename_column("text", "words").rename_column("point.n", "m").delete_column("flag")
    ours = us.read(f"select * from iceberg.`{table.metadata_location}`")
    check_equal("pyiceberg's table", ours, table.scan().to_arrow())

    uuids = [UUID(int=1), UUID(int=2**127 + 5)]
    rare = {"time": [time(1, 2, 3, 4), None], "fixed": pa.array([b"ab", b"cd"], pa.binary(2))}
    given = pa.table({"uuid": pa.array([it.bytes for it in uuids], pa.uuid())} | rare)
    table = catalog.create_table("db.rare", given.schema)
    table.append(given)
    with table.update_spec() as spec:
        spec.add_identity("time").add_identity("fixed").add_field("uuid", BucketTransform(4))
    table.append(given)
    for row, uuid in enumerate(uuids):
        ours = us.read(f"select * from iceberg.`{table.metadata_location}` where uuid = '{uuid}'")
        theirs = pa.table({"uuid": [str(it) for it in uuids]} | rare).take([row, row])
        check_equal("uuid, time and fixed", ours, theirs)

    # Files without field ids go by the table's name mapping.
    table = catalog.create_table("db.added", plain.schema)
    pq.write_table(plain, us.folder / "added.parquet")
    table.add_files([str(us.folder / "added.parquet")])
    with table.update_schema() as schema:
        schema.rename_column("text", "words").rename_column("point.n", "m")
    ours = us.read(f"select * from iceberg.`{table.metadata_location}`")
    check_equal("a name mapping", ours, table.scan().to_arrow())


class Spark:
    """Spark, with Iceberg's Hadoop catalog as its current one."""

    def __init__(self, warehouse: Path) -> None:
        jar = install_tools()
        from pyspark.sql import SparkSession

        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraClassPath": str(jar),
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.catalog.lake.type": "hadoop",
            "spark.sql.catalog.lake.warehouse": str(warehouse),
            "spark.sql.catalog.lake.cache-enabled": "false",
            "spark.sql.defaultCatalog": "lake",
        }
        self.session = (
            SparkSession.builder.master("local[1]").config(map=dict(settings)).getOrCreate()
        )
        self.session.sparkContext.setLogLevel("ERROR")
        self.gateway = cast(Any, self.session.sparkContext._gateway)
        self.java = self.gateway.jvm.org.apache.iceberg
        configuration = self.gateway.jvm.org.apache.hadoop.conf.Configuration()
        self.catalog = self.java.hadoop.HadoopCatalog(configuration, str(warehouse))
        self.warehouse = warehouse

    def run(self, *statements: str) -> None:
        for statement in statements:
            self.session.sql(statement)

    def read(self, query: str) -> pa.Table:
        return self.session.sql(query).toArrow()

    def table(self, name: str) -> Any:  # noqa: ANN401
        return self.catalog.loadTable(self.java.catalog.TableIdentifier.parse(f"db.{name}"))

    def path(self, name: str) -> str:
        return f"iceberg.`{self.warehouse}/db/{name}`"

    def array(self, java_type: Any, items: list[Any]) -> Any:  # noqa: ANN401
        array = self.gateway.new_array(java_type, len(items))
        array[:] = items
        return array

    def record(self, struct: Any, values: list[Any]) -> Any:  # noqa: ANN401
        record = self.java.data.GenericRecord.create(struct)
        for at, value in enumerate(values):
            inner = struct.fields()[at].type()
            record.set(at, self.record(inner, value) if isinstance(value, list) else value)
        return record

    def delete_keys(
        self, name: str, columns: list[str], keys: list[list[Any]], partition: list[Any]
    ) -> None:
        """Commits a file of equality deletes, which only Iceberg's Java API can write."""
        table = self.table(name)
        schema, spec = table.schema().select(columns), table.spec()
        ids = self.array(self.gateway.jvm.int, [schema.findField(it).fieldId() for it in columns])
        factory = self.java.data.GenericFileWriterFactory.Builder(table)
        factory = factory.equalityFieldIds(ids).equalityDeleteRowSchema(schema).build()
        output = self.java.io.OutputFileFactory.builderFor(table, 0, 0).build().newOutputFile()
        values = self.record(spec.partitionType(), partition) if partition else None
        writer = factory.newEqualityDeleteWriter(output, spec, values)
        for key in keys:
            writer.write(self.record(schema.asStruct(), key))
        writer.close()
        table.newRowDelta().addDeletes(writer.toDeleteFile()).commit()


def install_tools() -> Path:
    """Makes `pyspark` the version that Iceberg's runtime needs, and gives the runtime's jar."""
    jar, pyspark = TOOLS / f"{RUNTIME}-{RUNTIME_VERSION}.jar", TOOLS / "pyspark"
    if not jar.exists():
        artifact = f"-Dartifact=org.apache.iceberg:{RUNTIME}:{RUNTIME_VERSION}"
        maven = ["mvn", "--quiet", "--batch-mode", "dependency:copy", artifact]
        subprocess.run([*maven, f"-DoutputDirectory={TOOLS}"], check=True)
    if not pyspark.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile"]
        subprocess.run([*pip, "--target", str(pyspark), PYSPARK], check=True)
    sys.path.insert(0, str(pyspark))
    os.environ.update(SPARK_HOME=str(pyspark / "pyspark"), SPARK_LOCAL_IP="127.0.0.1")
    return jar


def filtered(table: str) -> str:
    parts = [f"select {at} as filter, id from {table} where {it}" for at, it in enumerate(FILTERS)]
    return " union all ".join(parts)


def with_partitions(us: Firesteel, spark: Spark) -> None:
    """Each engine writes half of a table's rows, so they must agree on every transform."""
    expected = us.read(ROWS.format(0, 600))
    selected = us.read(filtered(f"({ROWS.format(0, 600)})"))
    for number, partitioning in enumerate(PARTITIONINGS):
        name, version = f"shared_{number}", number % 3 + 1
        create = f"""using iceberg partitioned by ({partitioning})
            tblproperties ('format-version' = {version}) as {ROWS.format(0, 300)}"""
        if number < 3:
            us.run(f"create table {spark.path(name)} {create}")
            spark.run(f"insert into db.{name} {ROWS.format(300, 600)}")
        else:
            spark.run(f"create table db.{name} {create}")
            us.run(f"insert into {spark.path(name)} {ROWS.format(300, 600)}")
        for who, read, table in [
            ("we", us.read, spark.path(name)),
            ("Spark", spark.read, f"db.{name}"),
        ]:
            check_equal(f"{who}: {partitioning}", expected, read(f"select * from {table}"))
            check_equal(f"{who}: filters", selected, read(filtered(table)))
        if version == 3:
            ids = spark.read(f"select _row_id from db.{name}")["_row_id"].to_pylist()
            assert sorted(ids) == list(range(600)), "row lineage"


def write_samples(spark: Spark) -> list[str]:
    """Writes tables with each kind of delete and of evolution, and gives their names."""
    rows = "select cast(id as int), concat('p', id % 2), nullif(concat('k', id % 5), 'k0'), "
    rows += "named_struct('a', cast(id % 10 as int), 'b', 'x') from range({}, {})"
    columns = "(id int, part string, key string, inner struct<a: int, b: string>) using iceberg"
    modes = "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"

    def create(name: str, partitioning: str, properties: str, count: int) -> None:
        spark.run(
            f"""create table db.{name} {columns} partitioned by ({partitioning})
            tblproperties ('write.metadata.previous-versions-max' = 1, {properties})""",
            f"insert into db.{name} {rows.format(0, count)}",
        )

    create("positions", "part", f"{modes}, 'write.delete.granularity' = 'partition'", 10000)
    spark.run(
        f"insert into db.positions {rows.format(10000, 10100)}",
        "delete from db.positions where id % 101 = 0",
        "alter table db.positions set tblproperties ('write.delete.granularity' = 'file')",
        "delete from db.positions where id between 9000 and 9099",
    )

    create("vectors", "bucket(2, id)", modes, 10000)
    spark.run(
        "delete from db.vectors where id % 101 = 0",
        "alter table db.vectors set tblproperties ('format-version' = 3)",
        "delete from db.vectors where id = 5",
    )

    create("equality", "part", modes, 100)
    spark.delete_keys("equality", ["id"], [[2], [3], [102]], ["p0"])
    spark.run(f"insert into db.equality {rows.format(100, 110)}")
    spark.delete_keys("equality", ["key", "inner.a"], [[None, [5]], ["k1", [3]]], ["p1"])
    spark.table("equality").updateSpec().removeField("part").commit()
    spark.delete_keys("equality", ["key"], [["k4"]], [])
    spark.run(
        f"insert into db.equality {rows.format(0, 5)}", "delete from db.equality where id = 7"
    )

    create("evolved", "part", "'format-version' = 3", 10)
    table, types = spark.table("evolved"), spark.java.types.Types
    first = table.currentSnapshot().snapshotId()
    table.manageSnapshots().createTag("first", first).createBranch("side", first).commit()
    table.updateSpec().removeField("part").addField(
        spark.java.expressions.Expressions.truncate("id", 10)
    ).commit()
    seven = spark.java.expressions.Literal.of("seven")
    change = table.updateSchema().updateColumn("id", types.LongType.get()).deleteColumn("key")
    change = change.renameColumn("part", "region").renameColumn("inner.a", "z")
    change = change.addColumn("note", types.StringType.get(), None, seven)
    change.addColumn("inner", "c", types.StringType.get(), None, seven).commit()
    spark.run(
        "alter table db.evolved add column key int",
        "insert into db.evolved values (5000000000, 'p2', struct(1, 'y', null), null, 1)",
    )
    return ["positions", "vectors", "equality", "evolved"]


def with_samples(us: Firesteel, spark: Spark, names: list[str]) -> None:
    def compare(what: str, name: str, suffix: str = "") -> None:
        ours = us.read(f"select * from {spark.path(name)} {suffix}")
        check_equal(what, ours, spark.read(f"select * from db.{name} {suffix}"))

    for name, kinds in zip(
        names, ["1PARQUET", "1PARQUET 1PUFFIN", "1PARQUET 2PARQUET"], strict=False
    ):
        found = spark.read(f"select distinct content || file_format from db.{name}.delete_files")
        assert sorted(found[0].to_pylist()) == kinds.split(), (name, found)
    for name in names:
        compare(name, name)
        us.run(f"insert into {spark.path(name)} (id) values (0), (2), (4)")
        compare(f"{name}, after our append", name)
    for version in ["'first'", "'side'"]:
        compare(f"version {version}", "evolved", f"version as of {version}")
    for snapshot in spark.table("equality").history():
        compare("an earlier snapshot", "equality", f"version as of {snapshot.snapshotId()}")


@contextmanager
def rest_server(spark: Spark) -> Iterator[str]:
    """Serves Spark's catalog through Iceberg's own handlers of REST requests."""
    rest, names = spark.java.rest, spark.java.catalog

    def answer(parts: list[str], text: str) -> str:
        if parts == ["config"]:
            return "{}"
        namespace = names.Namespace.of(spark.array(spark.gateway.jvm.String, [parts[1]]))
        if len(parts) == 4:
            name = names.TableIdentifier.of(namespace, parts[3])
            if text:
                update = rest.requests.UpdateTableRequestParser.fromJson(text)
                rest.CatalogHandlers.updateTable(spark.catalog, name, update)
            response = rest.CatalogHandlers.loadTable(spark.catalog, name)
        else:
            body = json.loads(text)
            schema = spark.java.SchemaParser.fromJson(json.dumps(body["schema"]))
            spec = spark.java.PartitionSpecParser.fromJson(
                schema, json.dumps(body["partition-spec"])
            )
            request = rest.requests.CreateTableRequest.builder().withName(body["name"])
            request.withSchema(schema).withPartitionSpec(spec).setProperties(body["properties"])
            create = "stageTableCreate" if body["stage-create"] else "createTable"
            response = getattr(rest.CatalogHandlers, create)(
                spark.catalog, namespace, request.build()
            )
        return str(rest.responses.LoadTableResponseParser.toJson(response))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            parts = [unquote(part) for part in urlparse(self.path).path.split("/")[2:]]
            try:
                status, body = 200, answer(parts, text)
            except Exception as error:
                status = 404 if "NoSuchTable" in str(error) else 400
                body = json.dumps({"error": {"message": str(error)[:500]}})
            self.send_response(status)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        do_POST = do_GET

        def log_message(self, *_: object) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def with_rest(us: Firesteel, spark: Spark) -> None:
    with rest_server(spark) as uri:
        settings = f"set spark.sql.catalog.r.type = rest; set spark.sql.catalog.r.uri = {uri}; "
        us = Firesteel(us.program, us.folder, settings)
        expected = us.read(ROWS.format(0, 600))
        for version in [1, 2, 3]:
            name = f"db.rest_{version}"
            us.run(f"""create table r.{name} partitioned by ({PARTITIONINGS[0]})
                tblproperties ('format-version' = {version}) as {ROWS.format(0, 300)};
                insert into r.{name} {ROWS.format(300, 600)}""")
            check_equal(f"REST, version {version}", expected, spark.read(f"select * from {name}"))
        us.run("create table r.db.plain (id int not null); insert into r.db.plain values (1)")
        for name in ["db.plain", "db.equality"]:
            check_equal(
                "REST", us.read(f"select * from r.{name}"), spark.read(f"select * from {name}")
            )


def export(spark: Spark, names: list[str], folder: Path) -> None:
    """Copies the tables, with only their last metadata files."""
    shutil.rmtree(folder, ignore_errors=True)
    for name in names:
        source, left_out = spark.warehouse / "db" / name, shutil.ignore_patterns(".*", "v*.json")
        shutil.copytree(source, folder / name, ignore=left_out)
        last = f"metadata/v{(source / 'metadata/version-hint.text').read_text()}.metadata.json"
        shutil.copy(source / last, folder / name / last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the firesteel command")
    parser.add_argument("--samples", type=Path, help="also replace this folder by Spark's samples")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        us = Firesteel(options.program, Path(folder))
        with_pyiceberg(us)
        spark = Spark(Path(folder) / "spark")
        names = write_samples(spark)
        if options.samples:
            export(spark, names, options.samples)
        with_samples(us, spark, names)
        with_partitions(us, spark)
        with_rest(us, spark)
        spark.session.stop()


if __name__ == "__main__":
    main()
