"""Times a statement with join filters on and off, for the suites."""

from database import Session
from harness import ROUNDS, Report, Target
from workload import Runner

NO_SLOWER = Target(1.1, as_speedup=True)


def time_query(report: Report, work: str, session: Session, query: str, target: Target) -> None:
    result = Runner(session.connection, limit=600).measure(query, ["on"], ROUNDS)
    if result.notes:
        raise AssertionError(f"{work}: {'; '.join(result.notes)}")
    report.times(work, "filters off", result.seconds["on"], result.seconds["off"], target)
