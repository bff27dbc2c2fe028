"""The figures of docs/choosing.md: prints its table and rewrites its plot.

Usage: scripts/with-server -c shared_buffers=2GB /usr/bin/python3 -B bench/choosing.py
"""

import math
from collections.abc import Iterable

from database import KEYS, ROWS, Session
from harness import ROOT, duration, race
from suites.kinds import KINDS, aggregate

PROBES = ROWS // 10
PLOTTED_KEYS = ROWS // 10
PLOTTED_RATES = (0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5)
COLOURS = ("#0072b2", "#009e73", "#cc79a7", "#e69f00", "#d55e00")

Point = tuple[float, float]  # rate, bits a key


def measure(session: Session, call: str, keys: int) -> Point:
    """Builds a filter of small numbers, and probes it with a table's keys, which are far larger."""
    table = session.keys_table("bigint")
    session.run(
        f"CREATE TEMP TABLE built AS SELECT {call} AS f "
        f"FROM (SELECT generate_series(-{keys}, -1) AS key) AS s"
    )
    passing = session.run(f"SELECT count(*) FROM {table} WHERE key <@ (SELECT f FROM built)")
    size = session.run("SELECT length(f::bytea) FROM built")
    session.run("DROP TABLE built")
    return passing / ROWS, 8 * size / keys


def print_sizes(session: Session) -> None:
    print("| Kind | Bits a key at 1% | Measured rate | Bits a key at 0.1% | Measured rate |")
    print("|---|---|---|---|---|")
    for kind in KINDS:
        points = (measure(session, aggregate(kind, fpr), ROWS) for fpr in (0.01, 0.001))
        print(f"| `{kind}` |", *(f"{bits:.1f} | {100 * rate:.2g}% |" for rate, bits in points))


def print_speeds(session: Session) -> None:
    table = session.keys_table("bigint")
    probes = session.create(
        "half_present",
        f"SELECT {KEYS['bigint']} AS key FROM generate_series(1, {2 * ROWS}, 20) AS n",
    )
    index = f"DROP INDEX IF EXISTS exact; CREATE INDEX exact ON {table} (key)"
    builds = {
        f"`{kind}`": f"DROP TABLE IF EXISTS {kind}; "
        f"CREATE UNLOGGED TABLE {kind} AS SELECT {aggregate(kind)} AS f FROM {table}"
        for kind in KINDS
    }
    tests = [f"key <@ (SELECT f FROM {kind})" for kind in KINDS]
    tests.append(f"EXISTS (SELECT FROM {table} AS t WHERE t.key = p.key)")
    sizes = [f"SELECT length(f::bytea) FROM {kind}" for kind in KINDS]
    sizes.append("SELECT pg_relation_size('exact')")
    build_times = race(*map(session.job, [*builds.values(), index]))
    probe_times = race(
        *(session.job(f"SELECT count(*) FROM {probes} AS p WHERE {test}") for test in tests)
    )
    print("\n| | Size | Build and store | Each of a million probes |\n|---|---|---|---|")
    for name, size, built, probed in zip(
        [*builds, "btree"], sizes, build_times, probe_times, strict=True
    ):
        each = duration([seconds / PROBES for seconds in probed])
        print(f"| {name} | {session.run(size) / 1e6:.1f} MB | {duration(built)} | {each} |")
    session.run("DROP INDEX exact")


def place(point: Point) -> tuple[float, float]:
    """Both axes are logarithmic."""
    rate, bits = point
    return round(-45 - 118 * math.log10(rate), 1), round(455 - 62 * math.log2(bits), 1)


def line(points: Iterable[Point], style: str) -> str:
    path = " ".join(f"{x},{y}" for x, y in map(place, points))
    return f'<polyline points="{path}" fill="none" {style}/>'


def label(point: Point, text: str, style: str) -> str:
    x, y = place(point)
    return f'<text x="{x}" y="{y}" {style}>{text}</text>'


def axes() -> list[str]:
    parts = []
    for bits in (3, 5, 10, 20, 50, 100):
        parts.append(line([(0.13, bits), (5e-6, bits)], 'stroke="#ddd"'))
        parts.append(label((0.15, bits), str(bits), 'text-anchor="end" dy="4"'))
    for exponent in range(1, 6):
        rate = 10.0**-exponent
        parts.append(line([(rate, 2.7), (rate, 115)], 'stroke="#ddd"'))
        parts.append(label((rate, 2.7), f"{100 * rate:g}%", 'text-anchor="middle" dy="16"'))
    parts.append(label((1e-3, 2.7), "Measured false-positive rate", 'text-anchor="middle" dy="38"'))
    parts.append(label((0.3, 135), "Bits a key", ""))
    return parts


def write_plot(session: Session) -> None:
    limit = [(rate, -math.log2(rate)) for rate in PLOTTED_RATES]
    parts = [*axes(), line(limit, 'stroke="#555" stroke-dasharray="5 4"')]
    legend = {"limit, log₂(1/rate)": (limit[-1][1], "#555")}
    for kind, colour in zip(KINDS, COLOURS, strict=True):
        points = [
            measure(session, aggregate(kind, fpr, "error"), PLOTTED_KEYS) for fpr in PLOTTED_RATES
        ]
        parts.append(line(points, f'stroke="{colour}" stroke-width="1.5"'))
        parts += [
            f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in map(place, points)
        ]
        legend[kind] = (points[-1][1], colour)

    # Each name stands by its line's end, or as far above as it must to clear the one below.
    height = 0.0
    for name, (bits, colour) in sorted(legend.items(), key=lambda item: item[1]):
        height = max(bits / 1.15, height * 1.18)
        parts.append(label((4e-6, height), name, f'fill="{colour}"'))
    (ROOT / "docs/choosing.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 415" font-family="sans-serif" '
        'font-size="13">\n<rect width="720" height="415" fill="white"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n",
        encoding="utf-8",
    )


def serial_session() -> Session:
    """The btree is built by one process, and probed key by key."""
    return Session(
        max_parallel_maintenance_workers="0",
        maintenance_work_mem="1GB",
        enable_hashjoin="off",
        enable_mergejoin="off",
        enable_memoize="off",
        jit="off",
    )


if __name__ == "__main__":
    print_sizes(serial_session())
    print_speeds(serial_session())
    write_plot(serial_session())
