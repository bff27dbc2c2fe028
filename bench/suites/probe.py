"""bf_contains, called for each row by the executor, with the filter arriving in every way."""

from database import KEYS, ROWS, Session
from harness import Job, Report, faster, within

from suites.build import per_row

MEMBERS = ROWS // 50


def store_filter(session: Session, key_type: str, keys: int) -> str:
    """A one-row table whose column f is a filter of so many of the keys."""
    source = session.keys_table(key_type, keys)
    return session.create(f"filter_{source}", f"SELECT bf_agg(key) AS f FROM {source}")


def time_rows(report: Report) -> None:
    session = per_row()
    for key_type in KEYS:
        table = session.keys_table(key_type)
        for keys, label in ((MEMBERS, "280 kB filter, 2% present"), (ROWS, "13 MB, all present")):
            stored = store_filter(session, key_type, keys)
            bound = session.run(
                f"SELECT quote_literal(key) FROM (SELECT key FROM {table} LIMIT 10000) AS sample "
                f"ORDER BY key OFFSET {10000 * keys // ROWS - 1}"
            )
            scan = f"SELECT count(*) FROM {table} WHERE"
            report.compare(
                f"`bf_contains`, {key_type}, {label}",
                session.job(f"{scan} bf_contains((SELECT f FROM {stored}), key)"),
                {"`key < constant`": (session.job(f"{scan} key < {bound}"), within(1.25))},
            )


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
        "a stored row": session.job(f"{count}, {stored} WHERE f @> key"),
        "a CTE": session.job(
            f"WITH c AS MATERIALIZED (SELECT f::bytea || '' AS b FROM {stored}), "
            f"d AS MATERIALIZED (SELECT b::bloomfilter AS f FROM c) {count}, d WHERE f @> key"
        ),
        "a join column": session.job(
            f"{count} JOIN (SELECT f FROM {stored} LIMIT 1) AS s ON f @> key"
        ),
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
    for name, job in spellings(session, table, stored).items():
        report.compare(
            f"A 13 MB filter as {name}, {label}",
            job,
            {"a scalar subquery": (subquery, within(1.3))},
        )


def run(report: Report) -> None:
    time_rows(report)
    time_one_probe(report)
    time_spellings(report, per_row(), "serial")
    time_spellings(report, per_row(workers=2), "parallel")
