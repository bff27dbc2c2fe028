"""Every kind of filter at ten million keys: size, building and probing. See also core.py."""

from database import ROWS, Session
from harness import Report, faster, race, within

from suites.build import peak_growth_mb, per_row
from suites.probe import MEMBERS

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


def time_scans(report: Report, keys: int) -> None:
    exact = Session(work_mem="1GB", enable_mergejoin="off")
    members = exact.keys_table("bigint", keys)
    scan = f"SELECT sum(amount) FROM {exact.keys_table('bigint')} WHERE"
    jobs = {}
    for way, session in ways().items():
        for kind in KINDS:
            stored = session.create(
                f"{kind}_{keys}", f"SELECT {aggregate(kind)} AS f FROM {members}"
            )
            work = f"`bf_contains`, {kind} of {keys:,} keys, {way}"
            jobs[work] = session.job(f"{scan} bf_contains((SELECT f FROM {stored}), key)")
    theirs, *ours = race(exact.job(f"{scan} key IN (SELECT key FROM {members})"), *jobs.values())
    for work, times in zip(jobs, ours, strict=True):
        report.times(work, "`IN (subquery)`", times, theirs, faster(1))


def run(report: Report) -> None:
    measure_sizes(report)
    measure_memory(report)
    time_builds(report)
    time_scans(report, MEMBERS)
    time_scans(report, ROWS)
