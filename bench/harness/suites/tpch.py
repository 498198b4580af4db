"""The 22 queries of TPC-H at scale 1, from Snappy Parquet and from memory."""

from pathlib import Path

from ..bench import RELEASE, Bench, output_of
from ..compare import Workload, compare
from ..engines import Query, Table
from ..floor import compare_with_floor
from ..tpch_polars import QUERIES

# Each table, and its string columns with few values.
CATEGORIES = {
    "region": [],
    "nation": [],
    "supplier": [],
    "customer": ["c_mktsegment"],
    "part": ["p_brand", "p_container"],
    "partsupp": [],
    "orders": ["o_orderstatus", "o_orderpriority"],
    "lineitem": ["l_returnflag", "l_linestatus", "l_shipinstruct", "l_shipmode"],
}


def tables_folder(bench: Bench) -> Path:
    return bench.input("tpch", lambda path: output_of(RELEASE / "tpch", 1, "--write", path))


def workloads(bench: Bench) -> list[Workload]:
    folder = tables_folder(bench)
    queries = []
    for polars in QUERIES:
        sql = (folder / f"{polars.__name__}.sql").read_text()
        # ClickHouse would add these as floats, and miss the upper bound.
        exact = sql.replace("0.06 - 0.01 and 0.06 + 0.01", "0.05 and 0.07")
        dialects = {"ClickHouse": f"{exact} SETTINGS join_use_nulls = 1"}
        queries.append(Query(polars.__name__, sql, polars, dialects))

    def tables(cached: bool) -> list[Table]:
        return [Table(n, folder / f"{n}.parquet", cached, few) for n, few in CATEGORIES.items()]

    return [
        Workload("TPC-H from Parquet", tables(cached=False), queries),
        Workload("TPC-H, cached", tables(cached=True), queries),
    ]


def run(bench: Bench) -> None:
    from_parquet, cached = workloads(bench)
    compare_with_floor(bench, from_parquet)
    compare(bench, cached, on_malloc=True)
