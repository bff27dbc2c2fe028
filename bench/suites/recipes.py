"""The guards of docs/recipes.md against the same work with only a btree, all in shared buffers."""

import re
import subprocess

from database import ROWS, Session
from harness import ROOT, Job, Report, faster

KEYS = ROWS // 10
CALLS = KEYS // 20
ABSENT_PERCENTS = (0, 50, 90, 99)

PLAIN_LOOKUP = """
CREATE TABLE profiles (handle text PRIMARY KEY, bio text);
CREATE FUNCTION bio_of(wanted text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT bio FROM profiles WHERE handle = wanted);
END $$;
"""

PLAIN_ORDERS = """
CREATE TABLE orders (id bigserial PRIMARY KEY, request uuid NOT NULL UNIQUE, total numeric NOT NULL);
CREATE FUNCTION place_order(new_request uuid, new_total numeric, OUT order_id bigint)
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO orders (request, total) VALUES (new_request, new_total)
    ON CONFLICT (request) DO NOTHING RETURNING id INTO order_id;
    IF order_id IS NULL THEN
        SELECT id INTO order_id FROM orders WHERE request = new_request;
    END IF;
END $$;
"""


def recipe(title: str) -> str:
    """The first SQL block under a heading, so that what is timed is what the manual shows."""
    section = (ROOT / "docs/recipes.md").read_text().split(f"## {title}\n")[1]
    return str(re.findall(r"```sql\n(.*?)```", section, re.DOTALL)[0])


def in_schema(schema: str, *statements: str) -> Session:
    session = Session(search_path=f"{schema}, public", jit="off")
    for statement in (f"CREATE SCHEMA IF NOT EXISTS {schema}", *statements):
        session.run(statement)
    return session


def handle(number: str, absent_percent: int) -> str:
    """SQL for a handle that is absent for so many in a hundred numbers."""
    return f"md5(({number} + {KEYS} * ({number} % 100 < {absent_percent})::int)::text)"


def from_client(schema: str, statement: str) -> Job:
    """Prepared statements over a Unix socket, each a transaction of its own."""
    script = f"\\set n random(1, {KEYS})\n{statement}\n"
    database = f"options=-csearch_path={schema},public"
    command = ["pgbench", "-n", "-M", "prepared", "-t", str(CALLS // 2), "-f", "-", database]
    return lambda: subprocess.run(
        command, input=script, text=True, check=True, stdout=subprocess.PIPE
    )


def time_cache_guard(report: Report) -> None:
    fill = f"INSERT INTO profiles SELECT md5(n::text), 'Hello' FROM generate_series(1, {KEYS}) AS n"
    load = (fill, "REINDEX TABLE profiles", "VACUUM (FREEZE, ANALYZE) profiles")
    guarded = in_schema("guarded", recipe("Guard against cache misses"), *load)
    plain = in_schema("plain", PLAIN_LOOKUP, *load)
    for percent in ABSENT_PERCENTS:
        wanted = plain.create(
            f"public.wanted_{percent}",
            f"SELECT {handle('n', percent)} AS key FROM generate_series(1, {CALLS}) AS n",
        )
        query = f"SELECT count(bio_of(key)) FROM {wanted}"
        assert guarded.run(query) == plain.run(query)
        report.compare(
            f"Cache guard, {percent}% absent, {CALLS:,} calls in one statement",
            guarded.job(query),
            {"the function without the guard": (plain.job(query), faster())},
        )

        key = f"(SELECT {handle(':n', percent)})"
        lookup = from_client("plain", f"SELECT bio FROM profiles WHERE handle = {key}")
        report.compare(
            f"Cache guard, {percent}% absent, a round trip for each call",
            from_client("guarded", f"SELECT bio_of({key})"),
            {"a prepared lookup": (lookup, faster())},
        )


def time_orders(report: Report) -> None:
    """Every order is new, which is the filter's best case."""
    fill = (
        "INSERT INTO orders (request, total) "
        f"SELECT gen_random_uuid(), 1 FROM generate_series(1, {KEYS})"
    )
    load = (fill, "VACUUM (FREEZE, ANALYZE) orders")
    guarded = in_schema("guarded", recipe("Idempotent orders"), *load)
    plain = in_schema("plain", PLAIN_ORDERS, *load)
    query = f"SELECT count(place_order(gen_random_uuid(), 1)) FROM generate_series(1, {CALLS // 5})"
    report.compare(
        f"Idempotent orders, {CALLS // 5:,} new ones",
        guarded.job(query),
        {"the unique constraint alone": (plain.job(query), faster())},
    )


def run(report: Report) -> None:
    time_cache_guard(report)
    time_orders(report)
