"""Sparse values against arrays and postgresql-hll, the error of overlap, and patches."""

from database import KEYS, ROWS, Session, install_hll
from harness import Report, faster, within

GROUPS = 10_000
CAPACITY = "1e6"

# Groups of 1 to 39 keys, drawn from a million users.
MEMBERS = f"""
SELECT id, abs(hashint8extended(id * 100 + n, 2) % 1000000) AS key
FROM generate_series(1, {GROUPS}) AS id, generate_series(1, 1 + abs(hashint4(id) % 39)) AS n
"""


def repeated(query: str, times: int) -> str:
    """One statement that runs a short query several times, so that the round trip is no part."""
    return f"DO $$ BEGIN FOR i IN 1..{times} LOOP PERFORM ({query}); END LOOP; END $$"


def time_small_filters(report: Report, session: Session) -> None:
    install_hll(session)
    members = session.create("stored_members", MEMBERS)
    filters, arrays, sketches = (
        session.create(f"stored_{name}", f"SELECT id, {value} AS v FROM {members} GROUP BY id")
        for name, value in (
            ("filters", f"bf_agg(key, {CAPACITY})"),
            ("arrays", "array_agg(key)"),
            ("sketches", "hll_add_agg(hll_hash_bigint(key))"),
        )
    )
    work = f"{GROUPS:,} filters of about 20 keys"
    ours, theirs = (session.run("SELECT pg_table_size(%s)", table) for table in (filters, arrays))
    report.amount(f"{work}: size of the table against `bigint[]`", ours / theirs, 1.5, "times")

    key = session.run(f"SELECT min(key) FROM {members}")
    by_filter = f"SELECT count(*) FROM {filters} WHERE v @> {key}::bigint"
    by_array = f"SELECT count(*) FROM {arrays} WHERE {key}::bigint = ANY (v)"
    assert session.run(by_filter) == session.run(by_array)
    report.compare(
        f"{work}: finding those with a key, 20 times",
        session.job(repeated(by_filter, 20)),
        {"`= ANY`": (session.job(repeated(by_array, 20)), within(1))},
    )

    # The planner cannot tell how many groups the expression has, and so sorts for both rivals.
    for name, grouping, sorts, target in (
        ("all", "()", "on", 2),
        ("by hundreds", "id / 100", "on", 2),
        ("by hundreds with `enable_sort` off", "id / 100", "off", None),
    ):
        session.set("enable_sort", sorts)
        united = "SELECT count(u) FROM (SELECT {}(v) AS u FROM {} GROUP BY {}) AS unions"
        with_hll = repeated(united.format("hll_union_agg", sketches, grouping), 5)
        report.compare(
            f"{work}: uniting {name}, 5 times",
            session.job(repeated(united.format("bf_union_agg", filters, grouping), 5)),
            {"`hll_union_agg`": (session.job(with_hll), faster(target))},
        )
    session.set("enable_sort", "on")


def time_scan(report: Report, session: Session, work: str, table: str, keys: str) -> None:
    """Scans a table against the sparse and the dense form of a filter of the query `keys`."""
    session.run(f"""
        DROP TABLE IF EXISTS stored_forms;
        CREATE UNLOGGED TABLE stored_forms AS SELECT f AS sparse, bf_dense(f) AS dense
        FROM (SELECT bf_agg(key, {CAPACITY}) AS f FROM ({keys}) AS keys) AS built""")
    scan = f"SELECT count(*) FROM {table} WHERE (SELECT {{}} FROM stored_forms) @> key"
    report.compare(
        f"Scan of {ROWS:,} rows {work}",
        session.job(scan.format("sparse")),
        {"its dense form": (session.job(scan.format("dense")), within(1.25))},
    )


def time_scans(report: Report, session: Session) -> None:
    table = session.keys_table("bigint")
    for keys in (20, 2_000, 80_000):
        sample = f"SELECT key FROM {table} WHERE amount = 0 LIMIT {keys}"
        time_scan(report, session, f"against a sparse filter of {keys:,} keys", table, sample)

    repeats = session.create(
        "stored_repeats", f"SELECT hashint4(n) % 40000 AS key FROM generate_series(1, {ROWS}) AS n"
    )
    work = "that all pass a sparse filter of 80,000 keys"
    time_scan(report, session, work, repeats, f"TABLE {repeats}")


def measure_overlap(report: Report, session: Session) -> None:
    for common in (0, 10_000, 250_000):
        worst = session.run(f"""
            SELECT max(abs({common} - bf_overlap(
                (SELECT bf_agg(start + n, {CAPACITY}) FROM generate_series(1, 500000) AS n),
                (SELECT bf_agg(start + n + 500000 - {common}, {CAPACITY})
                    FROM generate_series(1, 500000) AS n))))
            FROM generate_series(0, 9000000, 1000000) AS start""")
        work = f"Overlap of 500,000 keys each, {common:,} in common: worst error of 10 pairs"
        report.amount(work, worst, 1000, "keys")


def time_patches(report: Report, session: Session) -> None:
    table = session.keys_table("bigint")
    more = f"ARRAY(SELECT {KEYS['bigint']} FROM generate_series(-1000, -1) AS n)"
    versions = session.create(
        "stored_versions",
        f"SELECT old, new, bf_diff(old, new) AS patch "
        f"FROM (SELECT bf_agg(key, {ROWS + 1000}) AS old FROM {table}) AS built, "
        f"bf_add_all(old, {more}) AS new",
    )
    work = f"Patch for 1,000 keys added to {ROWS:,}"
    assert session.run(f"SELECT bf_patch(old, patch) = new FROM {versions}")
    report.amount(
        work, session.run(f"SELECT length(patch) FROM {versions}") / 1000, 40, "bytes a key"
    )

    # The server's own copy of a stored value: it reads all of it, and returns a new one.
    copy = session.job(f"SELECT length(set_byte(new::bytea, 0, 0)) FROM {versions}")
    for verb, call in (
        ("making", "bf_diff(old, new)"),
        ("applying", "bf_patch(old, patch)::bytea"),
    ):
        report.compare(
            f"{work}: {verb} it",
            session.job(f"SELECT length({call}) FROM {versions}"),
            {"copying the value": (copy, within(3))},
        )


def run(report: Report) -> None:
    session = Session(jit="off")
    time_small_filters(report, session)
    time_scans(report, session)
    measure_overlap(report, session)
    time_patches(report, session)
