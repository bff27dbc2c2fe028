"""Automatic join filters on a join that spills, and where they cannot help."""

import re

from database import MODES, ROWS
from harness import ROUNDS, Report, faster, output_of, within
from join_workloads import NO_SLOWER, join_session, time_query


def time_joins(report: Report, mode: str) -> None:
    on, off = (join_session(filters, MODES[mode]) for filters in ("on", "off"))
    facts, tenth = on.keys_table("bigint"), on.keys_table("bigint", ROWS // 10)
    query = f"SELECT sum(a.amount + b.amount) FROM {facts} AS a JOIN {tenth} AS b USING (key)"
    time_query(report, f"A join that spills, 10% matching, {mode}", on, off, query, faster(3))

    amounts = on.create("amounts", "SELECT generate_series(0, 99) AS amount")
    query = f"SELECT count(*) FROM {facts} JOIN {amounts} USING (amount)"
    time_query(report, f"Every row matching 100 keys, {mode}", on, off, query, NO_SLOWER)

    repeats = on.create("repeats", f"SELECT key FROM {tenth}, generate_series(1, 3)")
    query = f"SELECT count(*) FROM {repeats} JOIN {tenth} USING (key)"
    time_query(report, f"Every row matching a million keys, {mode}", on, off, query, NO_SLOWER)


def seconds_a_lookup(options: str) -> float:
    output = output_of(
        "pgbench", "--select-only", "--no-vacuum", "--time=1", f"options='{options}'"
    )
    return 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])


def time_lookups(report: Report) -> None:
    output_of("pgbench", "--initialize", "--quiet", "--scale=10")
    loaded = "-c session_preload_libraries=bloomfilter -c bloomfilter.join_filters=on"
    times: dict[str, list[float]] = {loaded: [], "": []}
    for turn in range(3 * ROUNDS):
        for options in sorted(times, reverse=turn % 2 == 1):
            times[options].append(seconds_a_lookup(options))
    report.times("`pgbench -S`", "the library not loaded", times[loaded], times[""], within(1.02))


def run(report: Report) -> None:
    for mode in MODES:
        time_joins(report, mode)
    time_lookups(report)
