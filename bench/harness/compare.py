"""Runs queries on every engine, checks that the answers agree, and reports the times."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import polars as pl
import pyarrow as pa

from . import report
from .bench import Bench
from .engines import ClickHouse, DataFusion, DuckDB, Engine, Firesteel, Polars, Query, Table


@dataclass(frozen=True)
class Workload:
    """Queries, and the tables that they read."""

    title: str
    tables: Sequence[Table]
    queries: Sequence[Query]
    # Whether all get the same SQL, which a peer other than DuckDB may fail or read otherwise.
    is_common_sql: bool = False

    @contextmanager
    def loaded(self, engines: Sequence[Engine]) -> Iterator[None]:
        for engine in engines:
            for table in self.tables:
                engine.load(table)
        yield
        for engine in engines:
            engine.close()


def compare(bench: Bench, *workloads: Workload, on_malloc: bool = False) -> None:
    for workload in workloads:
        report.against_peers(workload.title, measure(bench, workload, on_malloc))


def measure(bench: Bench, workload: Workload, on_malloc: bool = False) -> dict[str, report.Times]:
    """Each query's times, with those of the system's allocator too if `on_malloc`."""
    queries = [it for it in workload.queries if bench.wants(f"{workload.title} {it.name}")]
    if not queries:
        return {}
    ours = [Firesteel(), *([Firesteel("on malloc", "statements_on_malloc")] if on_malloc else [])]
    names = [name for table in workload.tables for name in pl.read_parquet_schema(table.path)]
    lowers_names = all(name == name.lower() for name in names)
    engines = [*ours, ClickHouse(), DuckDB(), Polars(), DataFusion(lowers_names)]
    results: dict[str, report.Times] = {}
    with workload.loaded(engines):
        for query in queries:
            able = [engine for engine in engines if engine.can_run(query)]
            if workload.is_common_sql:
                able = agreeing(query, able)
            else:
                check(query, able)
            results[query.name] = bench.race({e.name: partial(e.time, query) for e in able})
    return results


def check(query: Query, engines: Sequence[Engine]) -> None:
    ours, *theirs = (answer_of(engine, query) for engine in engines)
    for engine, other in zip(engines[1:], theirs, strict=True):
        assert agree(ours, other), f"{query.name}: Firesteel gives {ours}, {engine.name} {other}"


def agreeing(query: Query, engines: Sequence[Engine]) -> list[Engine]:
    """Ours, which must agree with DuckDB, and the other peers that give the same answer."""
    ours = answer_of(engines[0], query)

    def agrees(engine: Engine) -> bool:
        if engine.name == DuckDB.name:
            theirs = answer_of(engine, query)
            assert agree(ours, theirs), f"{query.name}: Firesteel gives {ours}, DuckDB {theirs}"
            return True
        try:
            problem = "" if agree(ours, answer_of(engine, query)) else "another answer"
        except Exception as error:
            problem = str(error).partition("\n")[0][:100]
        if problem:
            print(f"{query.name} is not timed on {engine.name}: {problem}", file=sys.stderr)
        return not problem

    return [engines[0], *filter(agrees, engines[1:])]


def answer_of(engine: Engine, query: Query) -> list[float]:
    answer = engine.answer(query)
    totals = fingerprint(answer, query.ordered)
    if query.compared is None:
        return totals
    return [totals[0], *(totals[1:][column] for column in query.compared)]


def agree(ours: Sequence[float], theirs: Sequence[float]) -> bool:
    """Compares fingerprints loosely, as engines round the division of decimals differently."""
    is_close = partial(math.isclose, rel_tol=1e-4, abs_tol=1e-2)
    return len(ours) == len(theirs) and ours[0] == theirs[0] and all(map(is_close, ours, theirs))


def fingerprint(answer: pa.Table, ordered: Sequence[int]) -> list[float]:
    """The number of rows and a total of each column. In an ordered one, later rows weigh more."""
    totals = [float(answer.num_rows)]
    for index, column in enumerate(answer.columns):
        values = pl.Series(column)
        if not (values.dtype.is_numeric() or values.dtype.is_temporal()):
            values = values.cast(pl.String).hash() % 1000
        values = values.cast(pl.Float64).fill_nan(None)
        if index in ordered:
            values *= pl.int_range(len(values), eager=True)
        totals.append(float(values.sum()))
    return totals
