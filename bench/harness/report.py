"""Results as Markdown tables."""

import statistics
from collections.abc import Mapping, Sequence

US = "Firesteel"
PEERS = ("ClickHouse", "DuckDB", "Polars", "DataFusion", "Sail", "delta-rs", "ConnectorX", "ADBC")

WORST_SHOWN = 10

# Each engine's seconds for one query.
Times = Mapping[str, float]

# The tables of this run, by title.
printed: dict[str, str] = {}


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = (header, ["---", *["---:"] * (len(header) - 1)], *rows)
    printed[title] = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    print(f"\n### {title}\n\n{printed[title]}", end="", flush=True)


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.2f}"


def lead(times: Times) -> float:
    """How many times as fast as the fastest peer Firesteel was."""
    return min(times[peer] for peer in PEERS if peer in times) / times[US]


def marked_lead(times: Times) -> str:
    """The lead, with a dagger if Firesteel was slower than the median peer."""
    median = statistics.median(times[peer] for peer in PEERS if peer in times)
    return f"{lead(times):.2f}x{' †' if times[US] > median else ''}"


def mean_lead(results: Mapping[str, Times]) -> str:
    return f"**{statistics.geometric_mean(map(lead, results.values())):.2f}x**"


def against_peers(title: str, results: Mapping[str, Times], shown: Sequence[str] = ()) -> None:
    """Prints the times and the lead of each query, or of those `shown`, and the mean of all."""
    if not results:
        return
    engines = list(dict.fromkeys(engine for times in results.values() for engine in times))
    rows = [
        [name, *(milliseconds(times.get(engine)) for engine in engines), marked_lead(times)]
        for name, times in results.items()
        if name in (shown or results)
    ]
    rows.append(["geometric mean", *[""] * len(engines), mean_lead(results)])
    table(f"{title} (ms)", ["", *engines, "lead"], rows)


def worst(title: str, results: Mapping[str, Times]) -> None:
    """For a long suite: the queries with the least lead, and the mean of all."""
    against_peers(title, results, sorted(results, key=lambda it: lead(results[it]))[:WORST_SHOWN])


def leads(title: str, columns: Mapping[str, Mapping[str, Times]]) -> None:
    """Prints just the leads of the same queries on several inputs, an input to a column."""
    columns = {name: results for name, results in columns.items() if results}
    if not columns:
        return
    queries = dict.fromkeys(query for results in columns.values() for query in results)
    rows = [
        [query, *(marked_lead(it[query]) if query in it else "" for it in columns.values())]
        for query in queries
    ]
    rows.append(["geometric mean", *map(mean_lead, columns.values())])
    table(title, ["", *columns], rows)
