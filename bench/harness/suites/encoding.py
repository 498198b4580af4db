"""Rust structs to Arrow columns and back, and typed columns beside the same SQL."""

from .. import report
from ..bench import RELEASE, Bench, output_of
from ..report import milliseconds

GROUPS = {
    "encoding": ("2M structs to and from Arrow, on one thread (ms)", report.US, "`serde_arrow`"),
    "typed": ("Typed columns over 10M cached structs (ms)", "typed columns", "SQL"),
}


def run(bench: Bench) -> None:
    if not bench.wants("encoding"):
        return
    rows: dict[str, list[list[str]]] = {group: [] for group in GROUPS}
    for line in output_of(RELEASE / "encoding", bench.repeats).splitlines():
        group, job, *seconds = line.split("\t")
        ours, other = map(float, seconds)
        rows[group].append([job, milliseconds(ours), milliseconds(other), f"{other / ours:.2f}x"])
    for group, (title, *names) in GROUPS.items():
        report.table(title, ["", *names, "lead"], rows[group])
