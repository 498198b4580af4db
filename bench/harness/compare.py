"""Runs queries on every engine, checks that the answers agree, and reports the times."""

import math
from collections.abc import Sequence
from functools import partial

import polars as pl
import pyarrow as pa

from . import report
from .bench import Bench
from .engines import ClickHouse, DataFusion, DuckDB, Engine, Firesteel, Polars, Query, Table


def compare(bench: Bench, title: str, tables: Sequence[Table], queries: Sequence[Query]) -> None:
    queries = [query for query in queries if bench.wants(f"{title} {query.name}")]
    if not queries:
        return
    on_malloc = Firesteel("on malloc", "statements_on_malloc")
    engines: list[Engine] = [Firesteel(), on_malloc, ClickHouse(), DuckDB(), Polars(), DataFusion()]
    for engine in engines:
        for table in tables:
            engine.load(table)
    results = {}
    for query in queries:
        able = [engine for engine in engines if engine.can_run(query)]
        check(query, able)
        results[query.name] = bench.race({e.name: partial(e.time, query) for e in able})
    for engine in engines:
        engine.close()
    report.against_peers(title, results)


def check(query: Query, engines: Sequence[Engine]) -> None:
    ours, *theirs = (fingerprint(engine.answer(query), query.ordered) for engine in engines)
    for engine, other in zip(engines[1:], theirs, strict=True):
        assert agree(ours, other), f"{query.name}: Firesteel gives {ours}, {engine.name} {other}"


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
