"""Every kind of filter at ten million keys: size, building and probing. See also core.py."""

from database import ROWS, Session
from harness import Report, faster, race, within

from suites.build import peak_growth_mb, per_row
from suites.probe import MEMBERS
from suites.scan import exact_session

KINDS = ("blocked", "classic", "counting", "cuckoo", "fuse")


def aggregate(kind: str, fpr: float = 0.01, on_full: str = "grow") -> str:
    """Sized from the data, which is the slower way."""
    return f"bf_agg(key, bf_create(fpr => {fpr}, kind => '{kind}', on_full => '{on_full}'))"


def measure_sizes(report: Report) -> None:
    session = Session()
    table = session.keys_table("bigint")
    for kind, fpr, limit in (
        ("fuse", 0.01, 8.0),
        ("fuse", 0.001, 11.4),
        ("cuckoo", 0.001, 14),
        ("classic", 0.01, 9.6),
    ):
        size = session.run(f"SELECT length({aggregate(kind, fpr, 'error')}::bytea) FROM {table}")
        report.amount(f"Size of `{kind}` at {fpr:.1%}", 8 * size / ROWS, limit, "bits a key")


def measure_memory(report: Report) -> None:
    keys = f"(SELECT generate_series(1, {ROWS}) AS key) AS s"
    for kind in KINDS:
        size = Session().run("SELECT bf_size(%s, kind => %s)", ROWS, kind)
        peak = peak_growth_mb(f"SELECT {aggregate(kind)} IS NULL FROM {keys}") * 2**20
        report.amount(f"Memory for `{kind}` beyond its value", (peak - size) / ROWS, 32, "B a key")


def ways() -> dict[str, Session]:
    return {"by pages": Session(), "row by row": per_row()}


def time_builds(report: Report) -> None:
    for way, session in ways().items():
        table = session.keys_table("bigint")
        count, *builds = race(
            *(
                session.job(f"SELECT {call} IS NULL FROM {table}")
                for call in ("count(key)", *map(aggregate, KINDS))
            )
        )
        for kind, times in zip(KINDS, builds, strict=True):
            report.times(f"`bf_agg`, {kind}, {way}", "`count(key)`", times, count, within(3))


def probes(keys: int) -> dict[str, str]:
    """For each kind, a probe of a stored filter with so many of the table's keys."""
    session = Session()
    members = session.keys_table("bigint", keys)
    stored = {
        kind: session.create(f"{kind}_{keys}", f"SELECT {aggregate(kind)} AS f FROM {members}")
        for kind in KINDS
    }
    return {kind: f"bf_contains((SELECT f FROM {table}), key)" for kind, table in stored.items()}


def time_exact_scans(report: Report) -> None:
    """Both sides give the exact answer: the semi-join follows the probe."""
    for way, enable_scan in (("by pages", "on"), ("row by row", "off")):
        session = exact_session().set("bloomfilter.enable_scan", enable_scan)
        members = session.keys_table("bigint", MEMBERS)
        table = session.keys_table("bigint")
        query = f"SELECT sum(amount) FROM {table} WHERE key IN (SELECT key FROM {members})"
        filtered = (session.job(f"{query} AND {probe}") for probe in probes(MEMBERS).values())
        theirs, *ours = race(session.job(query), *filtered)
        for kind, times in zip(KINDS, ours, strict=True):
            work = f"A probe and then `IN`, {kind} of {MEMBERS:,} keys, {way}"
            report.times(work, "`IN` alone", times, theirs, faster(1))


def time_large_probes(report: Report) -> None:
    """Every row passes, so the probe can save nothing. This is what it costs."""
    for way, session in ways().items():
        scan = f"SELECT count(key) FROM {session.keys_table('bigint')}"
        filtered = (session.job(f"{scan} WHERE {probe}") for probe in probes(ROWS).values())
        count, *ours = race(session.job(scan), *filtered)
        for kind, times in zip(KINDS, ours, strict=True):
            work = f"`bf_contains`, {kind} of {ROWS:,} keys, {way}"
            report.times(work, "`count(key)`", times, count, within())


def run(report: Report) -> None:
    measure_sizes(report)
    measure_memory(report)
    time_builds(report)
    time_exact_scans(report)
    time_large_probes(report)
