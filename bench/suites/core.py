"""The core's batch insert and probe against other libraries, without a server."""

from collections import defaultdict

from harness import BENCH, ROUNDS, Report, faster, output_of


def run(report: Report) -> None:
    for keys in (100_000, 10_000_000, 100_000_000):
        seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
        for line in output_of(BENCH / "core/run", str(keys), str(ROUNDS)).splitlines():
            work, contender, time = line.split("\t")
            seconds[work, contender].append(float(time))
        for (work, contender), theirs in seconds.items():
            if contender != "bloomfilter":
                target = faster(1 if contender == "Boost.Bloom" else None)
                ours = seconds[work, "bloomfilter"]
                report.times(f"{work}, {keys:,} keys", contender, ours, theirs, target)
