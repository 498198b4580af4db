"""What every suite needs: the binaries, the inputs and a clock."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "target" / "release"
THREADS = os.cpu_count() or 1

# Work that takes longer than this is too far behind to be worth repeating.
SLOW_SECONDS = 5

# Does some work once, and returns the seconds that it took.
Timed = Callable[[], float]


@dataclass(frozen=True)
class Bench:
    data: Path
    repeats: int
    only: str
    spark: bool

    def build(self) -> None:
        cargo = ["cargo", "build", "--release", "--quiet", "--target-dir", str(RELEASE.parent)]
        subprocess.run([*cargo, "--workspace", "--examples", "--bins"], cwd=ROOT, check=True)
        subprocess.run(cargo, cwd=ROOT / "bench", check=True)

    def wants(self, name: str) -> bool:
        return re.search(self.only, name) is not None

    def input(self, name: str, make: Callable[[Path], object]) -> Path:
        """The input called `name`, which `make` writes the first time that it is asked for."""
        path = self.data / name
        if not path.exists():
            print(f"making {name}", file=sys.stderr)
            self.data.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f"partial-{name}")
            make(partial)
            partial.rename(path)
        return path

    def race(self, runners: Mapping[str, Timed]) -> dict[str, float]:
        """Each runner's best time. They take turns, so that a drifting machine treats all alike."""
        best = {name: run() for name, run in runners.items()}
        quick = [name for name in runners if best[name] < SLOW_SECONDS]
        for _ in range(self.repeats):
            for name in quick:
                best[name] = min(best[name], runners[name]())
        return best


def timed(work: Callable[[], object]) -> Timed:
    """Times `work`, but not the freeing of its result."""

    def run() -> float:
        start = time.perf_counter()
        result = work()
        seconds = time.perf_counter() - start
        del result
        return seconds

    return run


def output_of(*command: object) -> str:
    return subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE).stdout.decode()


def process(*command: object) -> Timed:
    """Times a whole process, its start-up included."""
    return timed(lambda: output_of(*command))


def peak_megabytes(*command: object) -> float:
    """The most memory that a process had resident."""
    # A child inherits its parent's peak, so a small parent is put between the two.
    script = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    return int(output_of(sys.executable, "-c", script, *command)) * 1024 / 1e6
