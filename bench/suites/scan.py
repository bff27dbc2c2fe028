"""Bloom Scan and Bloom Build, over tables in shared buffers."""

from database import KEYS, MODES, ROWS, Session, install_hll, install_server_bloom
from harness import Report, faster, within

from suites.build import HLL_HASH, per_row
from suites.probe import MEMBERS, store_filter


def exact_session(workers: int = 0) -> Session:
    """For `IN (subquery)` at its best: a hash semi-join that does not spill, and no JIT to pay for."""
    return Session(workers, work_mem="256MB", enable_mergejoin="off", jit="off")


def time_selective_scans(report: Report, key_type: str, mode: str) -> None:
    on, off = exact_session(MODES[mode]), per_row(MODES[mode])
    table = on.keys_table(key_type)
    members = on.keys_table(key_type, MEMBERS)
    scan = f"SELECT sum(amount) FROM {table} WHERE"

    # The filter is built within the query, as the semi-join's hash table is. It lets absent keys
    # through, so it needs the semi-join after it to give the same answer.
    probe = f"key <@ (SELECT bf_agg(key) FROM {members})"
    semi_join = f"key IN (SELECT key FROM {members})"
    filtered, plain = on.job(f"{scan} {probe} AND {semi_join}"), on.job(f"{scan} {semi_join}")
    assert filtered() == plain()
    report.compare(
        f"A probe and then `IN`, {key_type}, {mode}", filtered, {"`IN` alone": (plain, faster(4))}
    )
    report.compare(
        f"The probe alone, {key_type}, {mode}",
        on.job(f"{scan} {probe}"),
        {"the scan off": (off.job(f"{scan} {probe}"), faster(2.5))},
    )


def time_builds(report: Report, key_type: str, mode: str) -> None:
    session = Session(MODES[mode])
    install_hll(session)
    install_server_bloom(session)
    table = session.keys_table(key_type)
    sized, unsized, count, hll, server = (
        session.job(f"SELECT {aggregate} IS NULL FROM {table}")
        for aggregate in (
            f"bf_agg(key, {ROWS})",
            "bf_agg(key)",
            "count(key)",
            f"hll_add_agg({HLL_HASH[key_type]}(key))",
            f"server_bloom_agg(key, {ROWS})",
        )
    )
    is_bigint = key_type == "bigint"
    rivals = {
        "`hll_add_agg`": (hll, faster(2)),
        "`count(key)`": (count, within(1.25 if is_bigint else None)),
    }
    if mode == "serial":
        # The rivals are called for each row. This shows how much of the gain is reading by pages.
        by_row = per_row().job(f"SELECT bf_agg(key, {ROWS}) IS NULL FROM {table}")
        rivals["itself, called for each row"] = (by_row, faster())
        rivals["`lib/bloomfilter.h`"] = (server, faster(4))
    report.compare(f"`bf_agg(key, capacity)`, {key_type}, {mode}", sized, rivals)
    rivals = {"`count(key)`": (count, within(1.6 if is_bigint else None))}
    report.compare(f"`bf_agg(key)`, {key_type}, {mode}", unsized, rivals)


def time_partitioned_build(report: Report, mode: str) -> None:
    session = Session(MODES[mode])
    source = session.keys_table("bigint")
    parts = [
        session.create(f"part_{n}", f"SELECT * FROM {source} WHERE amount / 10 = {n}")
        for n in range(10)
    ]
    session.warm(*parts)
    if session.run("SELECT to_regclass('parted')") is None:
        session.run(f"CREATE TABLE parted (LIKE {source}) PARTITION BY LIST ((amount / 10))")
        for n, part in enumerate(parts):
            session.run(f"ALTER TABLE parted ATTACH PARTITION {part} FOR VALUES IN ({n})")
    ours, hll = (
        session.job(f"SELECT {aggregate} IS NULL FROM parted")
        for aggregate in (f"bf_agg(key, {ROWS})", "hll_add_agg(hll_hash_bigint(key))")
    )
    work = f"`bf_agg(key, capacity)`, bigint in 10 partitions, {mode}"
    report.compare(work, ours, {"`hll_add_agg`": (hll, faster(2))})


def time_worst_cases(report: Report) -> None:
    on, off = Session(), per_row()
    table = on.keys_table("bigint")
    everything = store_filter(on, "bigint", ROWS)
    query = f"SELECT sum(amount) FROM {table} WHERE key <@ (SELECT f FROM {everything})"
    report.compare(
        "Bloom Scan, every row passing",
        on.job(query),
        {"the scan off": (off.job(query), within(1.05))},
    )

    table = on.keys_table("bigint", 100)
    query = (
        f"DO $$ DECLARE f bloomfilter := (SELECT bf_agg(key) FROM {table}); BEGIN "
        f"FOR i IN 1..5000 LOOP EXECUTE 'SELECT sum(amount) FROM {table} WHERE key <@ $1' USING f; "
        "END LOOP; END $$"
    )
    report.compare(
        "A table of 100 rows, planned and scanned 5,000 times",
        on.job(query),
        {"the scan off": (off.job(query), within(1.05))},
    )


def run(report: Report) -> None:
    for time in (time_selective_scans, time_builds):
        for key_type in KEYS:
            for mode in MODES:
                time(report, key_type, mode)
    for mode in MODES:
        time_partitioned_build(report, mode)
    time_worst_cases(report)
