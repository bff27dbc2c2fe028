"""Join filters on everyday statements, and what they cost the shortest ones.

Every foreign key has an index, and the join keeps 2% of the orders. No plan is forced.
"""

import os
import re
import tempfile

from database import MODES, ROWS, Session
from harness import ROUNDS, Report, faster, output_of, within
from join_timing import NO_SLOWER, time_query

ORDERS = ROWS // 5
CUSTOMERS = ORDERS // 20
SETTINGS = {"work_mem": "64MB", "random_page_cost": "1.1", "jit": "off"}

TABLES = f"""
    CREATE SCHEMA everyday;
    CREATE TABLE customers AS
    SELECT id, abs(hashint4extended(id, 1) % 50)::int AS segment,
        'user' || id || '@example.com' AS email
    FROM generate_series(1, {CUSTOMERS}) AS id;
    CREATE TABLE orders AS
    SELECT id, customer_id, abs(hashint4extended(id, 3) % 100)::int AS shop,
        date '2020-01-01' + id / {ORDERS // 1000} AS day, id % 1000 AS amount,
        'User' || customer_id || '@Example.com' AS email, customer_id::text AS reference,
        jsonb_build_object('customer', customer_id) AS details
    FROM generate_series(1, {ORDERS}) AS id,
        LATERAL (SELECT 1 + abs(hashint4extended(id, 2) % {CUSTOMERS})::int) AS c (customer_id);
    ALTER TABLE customers ADD PRIMARY KEY (id);
    ALTER TABLE orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES customers;
    CREATE INDEX ON orders (customer_id);
    CREATE INDEX ON orders (day);
    CREATE INDEX ON orders (shop);
    CREATE TABLE rewards (id bigint GENERATED ALWAYS AS IDENTITY, order_id int, amount int);
"""

MATCH = "c.id = o.customer_id AND c.segment = 7"
JOIN = f"orders o JOIN customers c ON {MATCH}"


def joined_on(condition: str) -> str:
    return f"SELECT sum(amount) FROM orders o JOIN customers c ON {condition} WHERE c.segment = 7"


READS = {
    "A range of an index": f"SELECT sum(amount) FROM {JOIN} WHERE day < '2020-04-10'",
    "A bitmap of two indexes": f"SELECT sum(amount) FROM {JOIN} WHERE shop = 3 OR day < '2020-01-11'",
    "`lower(email)`": joined_on("c.email = lower(o.email)"),
    "A cast": joined_on("c.id = o.reference::int"),
    "A `jsonb` field": joined_on("c.id = (o.details ->> 'customer')::int"),
    "A volatile function above the join": f"SELECT count(amount * random()) FROM {JOIN}",
    "A window partitioned by the key": f"""
        SELECT sum(place) FROM customers c JOIN (
            SELECT customer_id, rank() OVER (PARTITION BY customer_id ORDER BY amount) AS place
            FROM orders) o ON {MATCH}""",
    "A materialized CTE": f"""
        WITH o AS MATERIALIZED (SELECT customer_id, amount FROM orders)
        SELECT sum(amount) FROM o JOIN customers c ON {MATCH}""",
}

WRITES = {
    "`INSERT ... SELECT` with an identity": f"""
        INSERT INTO rewards (order_id, amount) SELECT o.id, amount FROM {JOIN}""",
    "`FOR UPDATE`": f"SELECT o.id FROM {JOIN} FOR UPDATE OF o",
    "`DELETE ... USING`": f"DELETE FROM orders o USING customers c WHERE {MATCH}",
    "`UPDATE ... FROM`": f"UPDATE orders o SET amount = amount + 1 FROM customers c WHERE {MATCH}",
    "`MERGE`": f"""
        MERGE INTO orders o USING customers c ON {MATCH}
        WHEN MATCHED THEN UPDATE SET amount = amount + 1""",
}

# The options of each foreign table, and whether it is analyzed.
FOREIGN_TABLES = {
    "defaults": ("", True),
    "no statistics": ("", False),
    "large batches and remote estimates": (
        ", fetch_size '10000', use_remote_estimate 'true'",
        True,
    ),
}

THREE_TABLES = """
    \\set aid random(1, 1000000)
    SELECT abalance, bbalance, tbalance
    FROM pgbench_accounts a JOIN pgbench_branches b USING (bid) JOIN pgbench_tellers t ON tid = b.bid
    WHERE aid = :aid;
"""


def connect(mode: str) -> Session:
    return Session(MODES[mode], search_path="everyday, public", **SETTINGS)


def time_foreign_tables(report: Report, session: Session) -> None:
    session.run(f"""
        CREATE EXTENSION IF NOT EXISTS postgres_fdw;
        CREATE SERVER loopback FOREIGN DATA WRAPPER postgres_fdw OPTIONS (extensions 'bloomfilter',
            host '{os.environ["PGHOST"]}', port '{os.environ["PGPORT"]}', dbname 'postgres');
        CREATE USER MAPPING FOR CURRENT_USER SERVER loopback""")
    for name, (options, is_analyzed) in FOREIGN_TABLES.items():
        session.run(f"""
            DROP FOREIGN TABLE IF EXISTS far_orders;
            CREATE FOREIGN TABLE far_orders (customer_id int, amount int) SERVER loopback
            OPTIONS (table_name 'orders' {options})""")
        if is_analyzed:
            session.run("ANALYZE far_orders")
        query = f"SELECT sum(amount) FROM far_orders o JOIN customers c ON {MATCH}"
        time_query(report, f"`postgres_fdw`, {name}", session, query, faster(5))

        # The planner expects 0.5% of the customers to pass, so a filter is sent in vain.
        query = query.replace("c.segment = 7", "c.segment % 1 = 0")
        time_query(report, f"`postgres_fdw`, {name}, all matching", session, query, NO_SLOWER)


def seconds_a_transaction(options: str, *arguments: str) -> float:
    output = output_of("pgbench", "--no-vacuum", "--time=1", *arguments, f"options='{options}'")
    return 1 / float(re.findall(r"tps = ([\d.]+)", output)[0])


def time_pgbench(report: Report, work: str, *arguments: str) -> None:
    loaded = "-c session_preload_libraries=bloomfilter -c bloomfilter.join_filters=on"
    times: dict[str, list[float]] = {loaded: [], "": []}
    for turn in range(3 * ROUNDS):
        for options in sorted(times, reverse=turn % 2 == 1):
            times[options].append(seconds_a_transaction(options, *arguments))
    report.times(work, "the library not loaded", times[loaded], times[""], within(1.03))


def run(report: Report) -> None:
    session = connect("serial")
    session.run(TABLES)
    session.run("VACUUM (FREEZE, ANALYZE) customers, orders")
    for mode in MODES:
        for work, query in READS.items():
            time_query(report, f"{work}, {mode}", connect(mode), query, faster(2))
    time_foreign_tables(report, session)
    for work, query in WRITES.items():
        if not work.startswith("`MERGE") or session.connection.info.server_version >= 150000:
            time_query(report, work, session, query, faster(2))
            session.run("VACUUM orders")

    output_of("pgbench", "--initialize", "--quiet", "--scale=10")
    time_pgbench(report, "`pgbench -S`", "--select-only")
    with tempfile.NamedTemporaryFile("w") as script:
        print(THREE_TABLES, file=script, flush=True)
        work = "A prepared join of three tables by primary key"
        time_pgbench(report, work, "--protocol=prepared", f"--file={script.name}")
