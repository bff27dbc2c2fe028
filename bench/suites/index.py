"""The bloomfilter index against a btree on the same column: size, build, inserts and lookups."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from database import KEYS, ROWS, Session
from harness import ROUNDS, Job, Report, faster, race, within

KEY_TYPES = ("uuid", "text")
METHODS = ("bloomfilter", "btree")
WRITERS = 2
PARTITIONS = 100


def keys(key_type: str, first: int, count: int) -> str:
    """A query of so many keys. Those of the tables have the numbers 1 to ROWS."""
    numbers = f"generate_series({first}::bigint, {first + count - 1})"
    return f"SELECT {KEYS[key_type]} AS key FROM {numbers} AS n"


def indexed_table(session: Session, key_type: str, method: str) -> str:
    """A logged table of all keys in shared buffers. Its index has its name, and then _key."""
    table = f"{key_type}_with_{method}"
    if session.run("SELECT to_regclass(%s)", table) is None:
        session.run(f"CREATE TABLE {table} AS TABLE {session.keys_table(key_type)}")
        session.run(f"VACUUM (FREEZE, ANALYZE) {table}")
        session.run(f"CREATE INDEX {table}_key ON {table} USING {method} (key)")
    session.warm(table, f"{table}_key")
    return table


def measure_size(report: Report, key_type: str) -> None:
    session = Session()
    ours, theirs = (
        session.run(f"SELECT pg_relation_size('{indexed_table(session, key_type, method)}_key')")
        for method in METHODS
    )
    report.sizes(f"Size, {key_type}", "btree", ours, theirs, 10)


def time_build(report: Report, key_type: str) -> None:
    """The btree has the server's defaults, and so a parallel worker."""
    session = Session()
    ours, theirs = (
        session.job(f"REINDEX TABLE {indexed_table(session, key_type, method)}")
        for method in METHODS
    )
    report.compare(f"Build, {key_type}", ours, {"btree": (theirs, faster(4))})


def time_contains(report: Report, key_type: str) -> None:
    session = Session(jit="off", enable_hashjoin="off", enable_mergejoin="off")
    filtered, sorted_ = (indexed_table(session, key_type, method) for method in METHODS)
    absent = session.create(f"absent_{key_type}", keys(key_type, ROWS + 1, 200_000))
    probe = f"bf_index_contains('{filtered}_key', a.key)"
    exists = f"EXISTS (SELECT FROM {sorted_} AS t WHERE t.key = a.key)"
    for label, statement in (
        ("in one query", f"SELECT count(*) FROM {absent} AS a WHERE {{}}"),
        (
            "one by one in PL/pgSQL",
            (
                f"DO $$ DECLARE a record; BEGIN FOR a IN TABLE {absent} LOOP "
                "IF {} THEN NULL; END IF; END LOOP; END $$"
            ),
        ),
    ):
        report.compare(
            f"`bf_index_contains`, 200,000 absent {key_type} keys {label}",
            session.job(statement.format(probe)),
            {"`EXISTS` through the btree": (session.job(statement.format(exists)), faster(3))},
        )


class Load:
    """A job in which each writer runs its next statement, all at once. It notes the WAL written."""

    def __init__(self, table: str, statements: list[str]) -> None:
        self.statements = [statement.replace("TARGET", table) for statement in statements]
        self.sessions = [Session() for _ in range(WRITERS)]
        self.wal_bytes: list[float] = []

    def __call__(self) -> None:
        start = self.sessions[0].run("SELECT pg_current_wal_insert_lsn()")
        turn = [self.statements.pop() for _ in self.sessions]
        with ThreadPoolExecutor(WRITERS) as pool:
            list(pool.map(Session.run, self.sessions, turn))
        written = self.sessions[0].run("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", start)
        self.wal_bytes.append(float(written))


def race_loads(
    report: Report, work: str, tables: list[str], statements: list[str], target: float | None = 1
) -> None:
    """Each load starts at a checkpoint. The times and the WAL include the table's."""
    ours, theirs = (Load(table, statements) for table in tables)
    checkpoint = Session().job("CHECKPOINT")
    _, our_times, _, their_times, _ = race(checkpoint, ours, checkpoint, theirs, checkpoint)
    report.times(work, "btree", our_times, their_times, faster(target))
    our_wal, their_wal = (statistics.median(load.wal_bytes) for load in (ours, theirs))
    report.sizes("Its WAL", "btree", our_wal, their_wal, target)


def new_batches(session: Session, key_type: str, name: str, first: int, size: int) -> list[str]:
    """A table of new keys for each writer in each round."""
    return [
        session.create(f"{name}_{key_type}_{i}", keys(key_type, first + i * size, size))
        for i in range(WRITERS * (ROUNDS + 1))
    ]


def copy_statements(session: Session, batches: list[str]) -> list[str]:
    folder = Path(session.run("SHOW data_directory")).parent
    for batch in batches:
        session.run(f"COPY {batch} TO '{folder / batch}'")
    return [f"COPY TARGET (key) FROM '{folder / batch}'" for batch in batches]


def time_inserts(report: Report, key_type: str) -> None:
    session = Session()
    tables = [indexed_table(session, key_type, method) for method in METHODS]
    singles = [
        f"DO $$ DECLARE a record; BEGIN FOR a IN TABLE {batch} LOOP "
        "INSERT INTO TARGET VALUES (a.key); COMMIT; END LOOP; END $$"
        for batch in new_batches(session, key_type, "single", 2 * ROWS, 25_000)
    ]
    copies = copy_statements(session, new_batches(session, key_type, "copy", 3 * ROWS, 100_000))
    race_loads(report, f"50,000 one-row transactions, {key_type}, two writers", tables, singles)
    race_loads(report, f"COPY of 200,000 rows, {key_type}, two writers", tables, copies)

    grown = [f"grown_{table}" for table in tables]
    for table, method in zip(grown, METHODS, strict=True):
        session.run(f"CREATE TABLE {table} (key {key_type})")
        session.run(f"CREATE INDEX ON {table} USING {method} (key)")
    race_loads(report, "The same into an index that grows from empty", grown, copies, None)
    session.run(f"DROP TABLE {', '.join(grown)}")


def partitioned_table(session: Session, key_type: str, name: str, method: str | None) -> str:
    table = f"parts_{key_type}_{name}"
    if session.run("SELECT to_regclass(%s)", table) is None:
        session.run(f"CREATE TABLE {table} (key {key_type}, amount int) PARTITION BY LIST (amount)")
        for i in range(PARTITIONS):
            session.run(
                f"CREATE UNLOGGED TABLE {table}_{i} PARTITION OF {table} FOR VALUES IN ({i})"
            )
        session.run(f"INSERT INTO {table} TABLE {session.keys_table(key_type)}")
        session.run(f"VACUUM (FREEZE, ANALYZE) {table}")
        if method is not None:
            session.run(f"CREATE INDEX ON {table} USING {method}")
    return table


def time_partitions(report: Report, key_type: str) -> None:
    """Each lookup is planned, and finds one row. The server may use parallel workers."""
    present = Session().run(f"SELECT array_agg(key::text) FROM ({keys(key_type, 1, 3)}) AS s")

    def lookups(name: str, method: str | None, **settings: str) -> Job:
        session = Session(2, **settings)
        table = partitioned_table(session, key_type, name, method)
        session.warm(*(f"{table}_{i}" for i in range(PARTITIONS)))
        return lambda: [session.run(f"SELECT * FROM {table} WHERE key = '{k}'") for k in present]

    # BRIN needs help: its default filters are too small for distinct keys, and the planner passes
    # it over for keys in no order.
    brin = (
        f"brin (key {key_type}_bloom_ops (n_distinct_per_range = 5000)) WITH (pages_per_range = 32)"
    )
    report.compare(
        f"Three lookups over {PARTITIONS} partitions, {key_type}",
        lookups("bloomfilter", "bloomfilter (key)"),
        {
            "no index": (lookups("plain", None), faster(30)),
            "BRIN bloom, forced": (
                lookups("brin", brin, enable_seqscan="off", jit="off"),
                faster(),
            ),
            "btree": (lookups("btree", "btree (key)"), within()),
        },
    )
    ours, theirs = (
        Session().run(
            "SELECT sum(pg_indexes_size(relid))::bigint "
            f"FROM pg_partition_tree('parts_{key_type}_{method}')"
        )
        for method in METHODS
    )
    report.sizes("Their indexes' size", "btree", ours, theirs, None)


def repeated(query: str, *arguments: str, **settings: str) -> Job:
    """Runs a query for each set of arguments, prepared and past its sixth run; or else once."""
    session = Session(2, **settings)
    if not arguments:
        return session.job(query)
    session.run(f"PREPARE repeated AS {query}")
    statements = [f"EXECUTE repeated ({values})" for values in arguments]
    for statement in (statements * 6)[:6]:
        session.run(statement)
    return lambda: [session.run(statement) for statement in statements]


def time_prepared(report: Report, key_type: str) -> None:
    session = Session()
    present = session.run(f"SELECT array_agg(key::text) FROM ({keys(key_type, 1, 3)}) AS s")
    tables = [
        partitioned_table(session, key_type, name, method)
        for name, method in (("bloomfilter", "bloomfilter (key)"), ("plain", None))
    ]
    for mode in ("auto", "force_generic_plan"):
        ours, theirs = (
            repeated(
                f"SELECT * FROM {table} WHERE key = $1",
                *(f"'{key}'" for key in present),
                plan_cache_mode=mode,
            )
            for table in tables
        )
        report.compare(f"The same, prepared, `{mode}`", ours, {"no index": (theirs, faster(30))})


def sales_tables(session: Session, prefix: str, filtered: bool) -> None:
    """Customers and products are in all partitions of `sales`. `flat` is one table."""
    rows = ROWS // 5
    session.run(
        f"CREATE TABLE {prefix}sales (day int, id int, customer int, product int) "
        "PARTITION BY LIST (day)"
    )
    for day in range(PARTITIONS):
        session.run(
            f"CREATE UNLOGGED TABLE {prefix}sales_{day} PARTITION OF {prefix}sales "
            f"FOR VALUES IN ({day})"
        )
    session.run(
        f"INSERT INTO {prefix}sales SELECT n / {rows // PARTITIONS}, n, abs(hashint4(n) % 2000), "
        f"abs(hashint4(-n) % 2000) FROM generate_series(0, {rows - 1}) AS n"
    )
    session.run(f"CREATE INDEX ON {prefix}sales (customer)")
    session.run(f"VACUUM (FREEZE, ANALYZE) {prefix}sales")
    session.create(f"{prefix}flat", f"TABLE {prefix}sales")
    if filtered:
        for table, key in (("sales", "product"), ("sales", "id, product"), ("flat", "id")):
            session.run(f"CREATE INDEX ON {prefix}{table} USING bloomfilter ({key})")


def time_unhelped(report: Report) -> None:
    """Queries that the index cannot help, with it and without. Planning is included."""
    session = Session()
    prefixes = ("unhelped_with_", "unhelped_without_")
    for prefix in prefixes:
        sales_tables(session, prefix, filtered=prefix == prefixes[0])
    few = session.create("unhelped_few", "SELECT n * 7 AS product FROM generate_series(1, 20) AS n")
    many = ", ".join(map(str, range(-1000, 0)))
    for work, query, *arguments in (
        ("A join to 20 keys", f"{few} JOIN @sales USING (product)"),
        ("A constant in all partitions", "@sales WHERE product = 7"),
        ("A subquery's key in all partitions", "@sales WHERE product = (SELECT 7)"),
        ("Two lists of 1,000", f"@sales WHERE id IN ({many}) AND product IN ({many})"),
        ("Prepared, in all partitions", "@sales WHERE product = $1", "7"),
        ("Prepared, in one table", "@flat WHERE id = $1", "7"),
        ("Beside a btree", "@sales WHERE customer = 7 AND product = 7"),
        ("Prepared, beside a btree", "@sales WHERE customer = $1 AND product = $2", "7, 7", "8, 8"),
        ("By a btree alone", "@sales WHERE customer = 7"),
    ):
        ours, theirs = (
            repeated(f"SELECT count(*) FROM {query.replace('@', prefix)}", *arguments)
            for prefix in prefixes
        )
        # A lookup through the btree takes a millisecond or two, which a few rounds cannot resolve.
        rounds = 20 * ROUNDS if "customer" in query else ROUNDS
        our_times, their_times = race(ours, theirs, rounds=rounds)
        report.times(work, "no filter", our_times, their_times, within(1.1))


def drop_tables(prefix: str) -> None:
    """Frees the shared buffers for what comes next."""
    session = Session()
    tables = session.run(
        "SELECT string_agg(relname, ', ') FROM pg_class WHERE relkind IN ('r', 'p') "
        "AND starts_with(relname, %s)",
        prefix,
    )
    session.run(f"DROP TABLE {tables}")


def run(report: Report) -> None:
    for key_type in KEY_TYPES:
        for measure in (measure_size, time_build, time_contains, time_inserts):
            measure(report, key_type)
        drop_tables(f"{key_type}_with_")
        time_partitions(report, key_type)
        time_prepared(report, key_type)
        drop_tables(f"parts_{key_type}_")
    time_unhelped(report)
    drop_tables("unhelped_")
