"""Runs the workloads in joins/ with automatic join filters on and off."""

import re
import statistics

from database import MODES, Session
from harness import BENCH, Report, Target, median_share, race

NO_SLOWER = Target(1.05, as_speedup=True)


def join_session(filters: str, workers: int, schema: str = "public") -> Session:
    session = Session(workers, search_path=f"{schema}, public")
    session.run("LOAD 'bloomfilter'")
    return session.set("bloomfilter.join_filters", filters)


def load(workload: str) -> None:
    """Makes the workload's tables in a schema of its name, and brings them into shared buffers."""
    session = Session(search_path=f"{workload}, public", maintenance_work_mem="1GB")
    if session.run("SELECT to_regnamespace(%s)", workload) is None:
        session.run((BENCH / "joins/common.sql").read_text())
        session.run(
            f"CREATE SCHEMA {workload};" + (BENCH / f"joins/{workload}_data.sql").read_text()
        )
        session.run("VACUUM (FREEZE, ANALYZE)")
    session.warm()
    session.run(
        "SELECT count(pg_prewarm(oid)) FROM pg_class WHERE relnamespace = %s::regnamespace",
        workload,
    )


def queries(workload: str) -> dict[str, str]:
    text = (BENCH / f"joins/{workload}_queries.sql").read_text()
    return dict(re.findall(r"^-- ([\d.]+).*?\n(.*?);$", text, re.MULTILINE | re.DOTALL))


def time_query(
    report: Report, work: str, on: Session, off: Session, query: str, target: Target
) -> float:
    """Returns the time with filters as a share of the time without."""
    results: list[object] = []

    def run(session: Session) -> None:
        results.append(session.connection.execute(query.encode()).fetchall())

    ours, theirs = race(lambda: run(on), lambda: run(off))
    if any(result != results[0] for result in results):
        raise AssertionError(f"{work}: the results differ")
    report.times(work, "filters off", ours, theirs, target)
    return median_share(ours, theirs)


def time_workload(report: Report, workload: str, target: Target) -> None:
    load(workload)
    for mode, workers in MODES.items():
        on, off = (join_session(filters, workers, workload) for filters in ("on", "off"))
        shares = [
            time_query(report, f"Query {name}, {mode}", on, off, query, NO_SLOWER)
            for name, query in queries(workload).items()
        ]
        mean = statistics.geometric_mean(shares)
        report.ratio(f"Geometric mean, {mode}", "filters off", mean, target, "", "")
