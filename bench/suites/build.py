"""bf_agg, called for each row by the executor: its time and its memory."""

from database import KEYS, ROWS, Session, install_hll, install_server_bloom
from harness import Report, faster, within

HLL_HASH = {"bigint": "hll_hash_bigint", "uuid": "hll_hash_any", "text": "hll_hash_text"}


def per_row(workers: int = 0) -> Session:
    return Session(workers).set("bloomfilter.enable_scan", "off")


def time_builds(report: Report) -> None:
    session = per_row()
    install_hll(session)
    install_server_bloom(session)
    for key_type in KEYS:
        table = session.keys_table(key_type)
        count, sized, unsized, server, hll = (
            session.job(f"SELECT {aggregate} IS NULL FROM {table}")
            for aggregate in (
                "count(key)",
                f"bf_agg(key, {ROWS})",
                "bf_agg(key)",
                f"server_bloom_agg(key, {ROWS})",
                f"hll_add_agg({HLL_HASH[key_type]}(key))",
            )
        )
        has_target = key_type == "bigint"
        report.compare(
            f"`bf_agg(key, capacity)`, {key_type}",
            sized,
            {
                "`lib/bloomfilter.h`": (server, faster(4)),
                "`count(key)`": (count, within(1.25 if has_target else None)),
                "`hll_add_agg`": (hll, faster()),
            },
        )
        report.compare(
            f"`bf_agg(key)`, {key_type}",
            unsized,
            {"`count(key)`": (count, within(1.6 if has_target else None))},
        )


def peak_growth_mb(sql: str) -> float:
    """How far a query lifts the peak memory of a new server process."""
    session = Session(work_mem="1GB", jit="off", enable_sort="off")
    before = session.memory_mb("VmHWM")
    session.run(sql)
    return session.memory_mb("VmHWM") - before


def measure_memory(report: Report) -> None:
    size = Session().run("SELECT bf_size(1e8, 0.001)") / 2**20
    peak = peak_growth_mb(
        "SELECT bf_agg(n, 1e8, 0.001) IS NULL FROM (SELECT generate_series(1, 1e8::int) AS n) AS s"
    )
    work = "Memory for 100 million keys at 0.1%, beyond the filter and the finished value"
    report.amount(work, peak - 2 * size, 64, "MB")
    peak = peak_growth_mb(
        "SELECT count(f) FROM (SELECT bf_agg(n) AS f "
        "FROM (SELECT generate_series(1, 1000000) AS n) AS s GROUP BY n % 100000) AS groups"
    )
    report.amount("Memory for 100,000 groups of 10 keys", peak, 100, "MB")


def run(report: Report) -> None:
    time_builds(report)
    measure_memory(report)
