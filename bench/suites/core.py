"""The core's batch insert and probe against other libraries, without a server."""

from collections import defaultdict

from harness import BENCH, ROUNDS, Report, faster, output_of


def race_core(report: Report, kind: str, keys: int, speedups: dict[str, float]) -> None:
    """`speedups` has the targets, by the rival's name."""
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    for line in output_of(BENCH / "core/run", str(keys), str(ROUNDS), kind).splitlines():
        work, contender, time = line.split("\t")
        seconds[work, contender].append(float(time))
    for (work, contender), theirs in seconds.items():
        if contender != "bloomfilter":
            ours = seconds[work, "bloomfilter"]
            target = faster(speedups.get(contender))
            report.times(f"{work}, {kind}, {keys:,} keys", contender, ours, theirs, target)


def run(report: Report) -> None:
    for keys in (100_000, 10_000_000, 100_000_000):
        race_core(report, "blocked", keys, {"Boost.Bloom": 1})
    race_core(report, "classic", 10_000_000, {"Boost.Bloom": 1, "libbloom": 2})
