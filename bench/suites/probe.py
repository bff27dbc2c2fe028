"""bf_contains, by pages and for each row, with the filter arriving in every way."""

from database import KEYS, MODES, ROWS, Session
from harness import Job, Report, faster, race, within

from suites.build import per_row

MEMBERS = ROWS // 50


def store_filter(session: Session, key_type: str, keys: int) -> str:
    """A one-row table whose column f is a filter of so many of the keys."""
    source = session.keys_table(key_type, keys)
    return session.create(f"filter_{source}", f"SELECT bf_agg(key) AS f FROM {source}")


def time_rows(report: Report) -> None:
    by_page, by_row = Session(), per_row()
    for key_type in KEYS:
        table = by_row.keys_table(key_type)
        sizes = {MEMBERS: "280 kB, 2% present", ROWS: "13 MB, all present"}
        for keys, label in ({10_000: "14 kB, 0.1% present"} | sizes).items():
            stored = store_filter(by_row, key_type, keys)

            # The comparison passes as many rows as the filter has keys.
            bound = by_row.run(
                f"SELECT quote_literal(key) FROM (SELECT key FROM {table} LIMIT 10000) AS sample "
                f"ORDER BY key OFFSET {10000 * keys // ROWS - 1}"
            )
            scan = f"SELECT count(*) FROM {table} WHERE"
            probe = f"{scan} bf_contains((SELECT f FROM {stored}), key)"
            *ours, compared = race(
                by_page.job(probe), by_row.job(probe), by_row.job(f"{scan} key < {bound}")
            )
            for plan, times in zip(("default plan", "for each row"), ours, strict=True):
                work = f"`bf_contains`, {key_type}, {label}, {plan}"
                report.times(work, "`key < constant`", times, compared, within(1.25))


def time_one_probe(report: Report) -> None:
    session = Session()
    stored = store_filter(session, "bigint", ROWS)
    probe, read = (
        session.job(
            f"DO $$ BEGIN FOR i IN 1..100 LOOP PERFORM {use} FROM {stored}; END LOOP; END $$"
        )
        for use in ("f @> i", "get_byte(f::bytea, i)")
    )
    work = "One probe of a stored 13 MB filter, in each of 100 queries"
    report.compare(work, probe, {"reading it whole": (read, faster(50))})


def spellings(session: Session, table: str, stored: str) -> dict[str, Job]:
    count = f"SELECT count(*) FROM {table}"
    value = session.run(f"SELECT f::bytea FROM {stored}")

    def generic_plan() -> None:
        session.set("plan_cache_mode", "force_generic_plan")
        session.connection.execute(f"{count} WHERE %b @> key".encode(), [value], prepare=True)
        session.set("plan_cache_mode", "auto")

    return {
        "a stored row": session.job(f"SELECT count(*) FROM {stored}, {table} WHERE f @> key"),
        "a CTE": session.job(f"WITH c AS (TABLE {stored}) {count}, c WHERE f @> key"),
        "a join column": session.job(f"{count} JOIN {stored} ON f @> key"),
        "a bind parameter": session.job(f"{count} WHERE %b @> key", value),
        "a bind parameter, generic plan": generic_plan,
        "a PL/pgSQL variable": session.job(
            f"DO $$ DECLARE v bloomfilter := (SELECT f FROM {stored}); "
            f"BEGIN PERFORM count(*) FROM {table} WHERE v @> key; END $$"
        ),
    }


def time_spellings(report: Report, session: Session, label: str) -> None:
    table = session.keys_table("bigint")
    stored = store_filter(session, "bigint", ROWS)
    subquery = session.job(f"SELECT count(*) FROM {table} WHERE (SELECT f FROM {stored}) @> key")
    jobs = spellings(session, table, stored)
    theirs, *ours = race(subquery, *jobs.values())
    for name, times in zip(jobs, ours, strict=True):
        work = f"A 13 MB filter as {name}, {label}"
        report.times(work, "a scalar subquery", times, theirs, within(1.3))

    # A computed filter travels whole in its row, where a stored one is only a pointer.
    count, computed = f"SELECT count(*) FROM {table}", f"(SELECT f || f FROM {stored})"
    rivals = {"a scalar subquery": (session.job(f"{count} WHERE {computed} @> key"), within(1.3))}
    cte = session.job(f"WITH c (f) AS MATERIALIZED {computed} {count}, c WHERE f @> key")
    report.compare(f"A computed 13 MB filter in a materialized CTE, {label}", cte, rivals)


def time_anti_join(report: Report) -> None:
    """A nested loop reads the filter's row again for each key."""
    session = per_row()
    count = f"SELECT count(*) FROM {session.keys_table('bigint')} WHERE NOT"
    computed = f"(SELECT f || f FROM {store_filter(session, 'bigint', ROWS)})"
    cte = f"WITH c (f) AS MATERIALIZED {computed}"
    report.compare(
        "A computed 13 MB filter in `NOT EXISTS`",
        Session().job(f"{cte} {count} EXISTS (SELECT FROM c WHERE f @> key)"),
        {"a scalar subquery, for each row": (session.job(f"{count} {computed} @> key"), within())},
    )


def run(report: Report) -> None:
    time_rows(report)
    time_one_probe(report)
    time_anti_join(report)
    time_spellings(report, per_row(), "for each row")
    for mode, workers in MODES.items():
        time_spellings(report, Session(workers), mode)
