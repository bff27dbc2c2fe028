"""bf_agg and bf_union_agg on the workers of a Citus cluster, against count over the same rows.

It runs only if CITUS is the connection string of a coordinator whose nodes preload the library. It
creates, and then drops, the schema "bloomfilter_bench".
"""

import os

from database import ROWS, Session
from harness import Report, within

USERS = ROWS // 100


def time_aggregates(report: Report, session: Session, shards: int) -> None:
    events, filters = (f"bloomfilter_bench.{name}_{shards}" for name in ("events", "filters"))
    session.set("citus.shard_count", str(shards))
    session.run(f"CREATE UNLOGGED TABLE {events} (id bigint, key bigint, user_id bigint)")
    session.run(f"CREATE UNLOGGED TABLE {filters} (id bigint, f bloomfilter)")
    for table in (events, filters):
        session.run("SELECT create_distributed_table(%s, 'id')", table)
    session.run(f"""
        INSERT INTO {events}
        SELECT n, hashint8extended(n, 1), mod(n, {USERS}) FROM generate_series(1, {ROWS}) AS n""")
    session.run(f"""
        INSERT INTO {filters}
        SELECT n / 20, bf_agg(mod(n, {USERS}), {USERS})
        FROM generate_series(1, {ROWS}) AS n GROUP BY 1""")
    session.run(f"VACUUM (FREEZE, ANALYZE) {events}, {filters}")

    for work, table, call, column in (
        ("repeated keys", events, f"bf_agg(user_id, {USERS})", "user_id"),
        ("unique keys", events, f"bf_agg(key, {ROWS})", "key"),
        ("unique keys, no capacity", events, "bf_agg(key)", "key"),
        ("filters of 20 keys", filters, "bf_union_agg(f)", "f"),
    ):
        report.compare(
            f"`{call.partition('(')[0]}` of {work}, {shards} shards",
            session.job(f"SELECT length({call}::bytea) FROM {table}"),
            {"`count`": (session.job(f"SELECT count({column}) FROM {table}"), within(1.25))},
        )


def run(report: Report) -> None:
    if "CITUS" not in os.environ:
        print("Skipped: set CITUS to a coordinator's connection string.")
        return
    session = Session(conninfo=os.environ["CITUS"], jit="off")
    session.run("CREATE SCHEMA bloomfilter_bench")
    try:
        for shards in (4, 32):
            time_aggregates(report, session, shards)
    finally:
        session.run("DROP SCHEMA bloomfilter_bench CASCADE")
