"""Every function and operator, for each kind, at sizes far apart: does the cost follow the job?"""

import time

from database import KEYS, ROWS, Session
from harness import Report, duration

KINDS = ("blocked", "classic", "counting", "cuckoo", "fuse")
SIZES = (100, 100_000, ROWS)
HUGE = 100_000_000
REMOVING = ("counting", "cuckoo")
ADDING = tuple(kind for kind in KINDS if kind != "fuse")

# Each is a query, and the kinds that can run it. The one row of `subject` has a filter f of all keys,
# and another, g, of a tenth. That of `all_keys` has one key, and all keys as an array.
BY_KEY = {
    "`bf_agg`": ("bf_agg(key, bf_create(kind => '{kind}')) FROM {table}", KINDS),
    "`@>` in a scan": ("count(*) FROM {table} WHERE (SELECT f FROM subject) @> key", KINDS),
    "`bf_contains_each`": ("bf_contains_each(f, keys) FROM subject, all_keys", KINDS),
    "`bf_add_all`": ("bf_add_all(bf_create(kind => '{kind}'), keys) FROM subject, all_keys", KINDS),
    "`bf_remove_all`": ("bf_remove_all(f, keys) FROM subject, all_keys", REMOVING),
}
BY_VALUE = {
    "One `bf_contains`": ("bf_contains(f, key) FROM subject, all_keys", KINDS),
    "One `bf_count`": ("bf_count(f, key) FROM subject, all_keys", REMOVING),
    "One `bf_add`": ("bf_add(f, 0) FROM subject", ADDING),
    "One `bf_remove`": ("bf_remove(f, key) FROM subject, all_keys", REMOVING),
    "`bf_union`": ("f || g FROM subject", KINDS),
    "`bf_union_agg`": ("bf_union_agg(u) FROM subject, LATERAL (VALUES (f), (g)) AS v (u)", KINDS),
    "`bf_intersect`": ("bf_intersect(f, f) FROM subject", ("blocked", "classic")),
    "`bf_info`, `bf_fpr` and `bf_cardinality`": (
        "bf_info(f), bf_fpr(f), bf_cardinality(f) FROM subject",
        KINDS,
    ),
    "`=`, `<` and the hash": ("f = f, f < g, bf_hash(f) FROM subject", KINDS),
    "To text and back": ("f::text::bloomfilter FROM subject", KINDS),
    "To `bytea` and back": ("f::bytea::bloomfilter FROM subject", KINDS),
    "`bf_size` and `bf_create`": (
        "bf_size({size} + i, kind => '{kind}'), bf_create({size} + i, kind => '{kind}')",
        KINDS,
    ),
    "`bf_shard` of every key": ("max(bf_shard(key, 16)) FROM {table}", ("blocked",)),
    "To Parquet and back": (
        "bf_from_parquet(bf_to_parquet(f), 'bigint') FROM subject",
        ("blocked",),
    ),
}


def seconds_a_call(session: Session, query: str) -> float:
    """Repeats the query within the server, until the round trip no longer counts."""
    calls = 1
    while True:
        start = time.perf_counter()
        session.run(f"DO $$ BEGIN FOR i IN 1..{calls} LOOP PERFORM {query}; END LOOP; END $$")
        seconds = time.perf_counter() - start
        if seconds > 0.02:
            return seconds / calls
        calls *= 8


def make_subject(session: Session, table: str, kind: str, size: int) -> None:
    settings = f"bf_create({size}, kind => '{kind}')"
    session.run("DROP TABLE IF EXISTS subject")
    session.run("CREATE UNLOGGED TABLE subject (f bloomfilter, g bloomfilter)")
    session.run(
        f"INSERT INTO subject SELECT (SELECT bf_agg(key, {settings}) FROM {table}), "
        f"(SELECT bf_agg(key, {settings}) FROM (TABLE {table} LIMIT {size // 10}) AS some_keys)"
    )


def time_all(session: Session, key_type: str) -> dict[str, dict[str, list[str]]]:
    works = BY_KEY | (BY_VALUE if key_type == "bigint" else {})
    cells: dict[str, dict[str, list[str]]] = {work: {kind: [] for kind in KINDS} for work in works}
    for size in SIZES:
        table = session.keys_table(key_type, size)
        session.run(
            f"DROP TABLE IF EXISTS all_keys; CREATE UNLOGGED TABLE all_keys (key {key_type}, keys {key_type}[])"
        )
        session.run("ALTER TABLE all_keys ALTER keys SET STORAGE external")
        session.run(
            f"INSERT INTO all_keys SELECT (SELECT key FROM {table} LIMIT 1), ARRAY(SELECT key FROM {table})"
        )
        for kind in KINDS:
            make_subject(session, table, kind, size)
            for work, (query, kinds) in works.items():
                if kind in kinds:
                    query = query.format(kind=kind, table=table, size=size)
                    cells[work][kind].append(duration([seconds_a_call(session, query)]))
    return cells


def time_huge(report: Report, session: Session) -> None:
    table = session.create("huge", f"SELECT generate_series(1, {HUGE}::bigint) AS key")
    session.warm(table)
    session.run("DROP TABLE subject; CREATE UNLOGGED TABLE subject (kind text, f bloomfilter)")
    builds, probes = [], []
    for kind in KINDS:
        start = time.perf_counter()
        session.run(
            f"INSERT INTO subject SELECT '{kind}', bf_agg(key, bf_create({HUGE}, kind => '{kind}')) FROM {table}"
        )
        builds.append(duration([time.perf_counter() - start]))
        query = f"count(*) FROM {table} WHERE (SELECT f FROM subject WHERE kind = '{kind}') @> key"
        probes.append(duration([seconds_a_call(session, query)]))
    report.row("`bf_agg` of 100 million, stored", "bigint", *builds)
    report.row("`@>` in a scan of 100 million", "bigint", *probes)
    session.run(f"DROP TABLE {table}")


def run(report: Report) -> None:
    session = Session(jit="off")
    report.columns = ["At 100 / 100,000 / 10 million keys", "Key", *KINDS]
    for key_type in KEYS:
        for work, by_kind in time_all(session, key_type).items():
            report.row(work, key_type, *(" / ".join(times) for times in by_kind.values()))
    time_huge(report, session)
