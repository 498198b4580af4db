"""Results as Markdown tables."""

import statistics
from collections.abc import Mapping, Sequence

US = "Firesteel"
PEERS = ("ClickHouse", "DuckDB", "Polars", "DataFusion")


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for cells in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        print(f"| {' | '.join(cells)} |", flush=True)


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1000:,.0f}" if seconds >= 0.01 else f"{seconds * 1000:.2f}"


def lead(times: Mapping[str, float]) -> float:
    """How many times as fast as the fastest peer Firesteel was."""
    return min(times[peer] for peer in PEERS if peer in times) / times[US]


def against_peers(title: str, results: Mapping[str, Mapping[str, float]]) -> None:
    """Prints each query's times, and the lead over its fastest peer."""
    if not results:
        return
    engines = list(dict.fromkeys(engine for times in results.values() for engine in times))
    rows = [
        [name, *(milliseconds(times.get(engine)) for engine in engines), f"{lead(times):.2f}x"]
        for name, times in results.items()
    ]
    mean = statistics.geometric_mean(map(lead, results.values()))
    rows.append(["geometric mean", *[""] * len(engines), f"**{mean:.2f}x**"])
    table(f"{title} (ms)", ["", *engines, "lead"], rows)
