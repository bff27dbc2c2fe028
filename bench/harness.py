"""Times contenders in turns, and reports the median of their ratios beside the target."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
ROUNDS = int(os.environ.get("ROUNDS", "7"))

Job = Callable[[], object]


@dataclass(frozen=True)
class Target:
    """A bound on our time as a share of theirs. Without one, the ratio is only reported."""

    max_share: float | None
    as_speedup: bool

    def describe(self, share: float) -> str:
        return f"{1 / share:.2f}x faster" if self.as_speedup else f"{share:.2f}x its time"


def faster(times: float | None = None) -> Target:
    return Target(1 / times if times else None, as_speedup=True)


def within(times: float | None = None) -> Target:
    return Target(times, as_speedup=False)


def race(*jobs: Job, rounds: int = ROUNDS) -> list[list[float]]:
    """Each job's seconds in each round. A first round warms up, and the order alternates."""
    seconds: list[list[float]] = [[] for _ in jobs]
    for turn in range(rounds + 1):
        for index in sorted(range(len(jobs)), reverse=turn % 2 == 1):
            start = time.perf_counter()
            jobs[index]()
            seconds[index].append(time.perf_counter() - start)
    return [times[1:] for times in seconds]


def median_share(ours: Sequence[float], theirs: Sequence[float]) -> float:
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


def duration(times: Sequence[float]) -> str:
    seconds = statistics.median(times)
    unit, scale = next(
        (unit, scale)
        for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
        if seconds >= scale or unit == "ns"
    )
    return f"{seconds / scale:.3g} {unit}"


class Report:
    """A Markdown table, printed a row at a time."""

    def __init__(self, title: str) -> None:
        print(f"\n### {title}\n")
        self.columns = ["Work", "Against", "Ours", "Theirs", "Result", "Target"]
        self.started = False

    def row(self, *cells: str) -> None:
        """The first row brings the header, so a suite may set its own columns until then."""
        header = [] if self.started else [self.columns, ["---"] * len(self.columns)]
        self.started = True
        for line in (*header, cells):
            print("|", " | ".join(line), "|", flush=True)

    def ratio(
        self, work: str, against: str, share: float, target: Target, ours: str, theirs: str
    ) -> None:
        goal = ""
        if target.max_share is not None:
            bound = 1 / target.max_share if target.as_speedup else target.max_share
            goal = f"{bound:.3g}x" + ("" if share <= target.max_share else ", **missed**")
        self.row(work, against, ours, theirs, target.describe(share), goal)

    def times(
        self,
        work: str,
        against: str,
        ours: Sequence[float],
        theirs: Sequence[float],
        target: Target,
    ) -> None:
        share = median_share(ours, theirs)
        self.ratio(work, against, share, target, duration(ours), duration(theirs))

    def compare(self, work: str, ours: Job, rivals: dict[str, tuple[Job, Target]]) -> None:
        """Races one job against all its rivals."""
        our_times, *their_times = race(ours, *(job for job, _ in rivals.values()))
        for (against, (_, target)), times in zip(rivals.items(), their_times, strict=True):
            self.times(work, against, our_times, times, target)

    def sizes(
        self, work: str, against: str, ours: float, theirs: float, times: float | None
    ) -> None:
        """Compares two numbers of bytes. Ours should be so many times smaller."""
        goal = ""
        if times is not None:
            goal = f"{times:g}x" + ("" if ours * times <= theirs else ", **missed**")
        result = (
            f"{theirs / ours:.2f}x smaller" if ours < theirs else f"{ours / theirs:.2f}x larger"
        )
        self.row(work, against, *(f"{n / 2**20:.3g} MB" for n in (ours, theirs)), result, goal)

    def amount(self, work: str, value: float, limit: float, unit: str) -> None:
        goal = f"{limit:.4g} {unit}" + ("" if value <= limit else ", **missed**")
        self.row(work, "", "", "", f"{value:.4g} {unit}", goal)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
