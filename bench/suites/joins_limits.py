"""Automatic join filters on a join that spills, and where they cannot help."""

from database import MODES, ROWS, Session
from harness import Report, faster
from join_timing import NO_SLOWER, time_query


def time_joins(report: Report, mode: str) -> None:
    session = Session(MODES[mode])
    facts, tenth = session.keys_table("bigint"), session.keys_table("bigint", ROWS // 10)
    query = f"SELECT sum(a.amount + b.amount) FROM {facts} AS a JOIN {tenth} AS b USING (key)"
    time_query(report, f"A join that spills, 10% matching, {mode}", session, query, faster(3))

    amounts = session.create("amounts", "SELECT generate_series(0, 99) AS amount")
    query = f"SELECT count(*) FROM {facts} JOIN {amounts} USING (amount)"
    time_query(report, f"Every row matching 100 keys, {mode}", session, query, NO_SLOWER)

    repeats = session.create("repeats", f"SELECT key FROM {tenth}, generate_series(1, 3)")
    query = f"SELECT count(*) FROM {repeats} JOIN {tenth} USING (key)"
    time_query(report, f"Every row matching a million keys, {mode}", session, query, NO_SLOWER)


def run(report: Report) -> None:
    for mode in MODES:
        time_joins(report, mode)
