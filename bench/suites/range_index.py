"""The range index on a log table, against no index, BRIN's bloom class, a btree and GIN."""

import itertools
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from database import ROWS, Session
from harness import ROUNDS, Job, Report, Target, faster, race, within

OURS = "USING bloomfilter ({}) WITH (pages_per_range = 16)"
BURST = 20
LOOKUPS = 100
COPY_ROWS = ROWS // 50

# BRIN's metapage and range map alone outweigh our index of a small trial.
LEAST_BRIN_BYTES = 8 * 8192

# Each is an expression of a number. Rows have about 150 bytes with their header.
KEYS = {"uuid": "md5(({})::text)::uuid", "text": "'req-' || left(md5(({})::text), 24)"}
MESSAGE_BYTES = {"uuid": 74, "text": 48}
PATTERNS = {"request": "unique", "trace": f"in bursts of {BURST}"}

# By column. A page has as many keys whatever their type, so BRIN is tuned on the first type only.
BEST_BRIN: dict[str, tuple[int, float]] = {}


def log_rows(key_type: str, first: int, count: int) -> str:
    key = KEYS[key_type]
    return (
        "SELECT timestamptz '2026-01-01 Z' + n * interval '10 ms' AS at, "
        f"{key.format('n')} AS request, {key.format(f'-(n / {BURST})')} AS trace, "
        f"(n % 1000)::int AS host, rpad('GET /items/' || n, {MESSAGE_BYTES[key_type]}) AS message "
        f"FROM generate_series({first}::bigint, {first + count - 1}) AS n"
    )


def event_rows(first: int, count: int) -> str:
    """Of the four tags, and of the four values in the document, three are distinct."""
    return (
        "SELECT n AS id, ARRAY['order:' || n, 'cart:' || left(md5(n::text), 12), "
        "'session:' || right(md5(n::text), 12), 'region:' || n % 20] AS tags, "
        "jsonb_build_object('order', n, 'region', n % 20, 'client', jsonb_build_object("
        "'cart', left(md5(n::text), 12), 'session', right(md5(n::text), 12))) AS doc "
        f"FROM generate_series({first}::bigint, {first + count - 1}) AS n"
    )


def create_tables(session: Session, rows: str) -> None:
    """Two logged tables of the same rows, in shared buffers, and an empty one without an index."""
    session.run("DROP TABLE IF EXISTS ours, theirs, bare")

    def create(table: str) -> None:
        own = Session()
        own.run(f"CREATE TABLE {table} AS {rows}")
        own.run(f"VACUUM (FREEZE, ANALYZE) {table}")

    with ThreadPoolExecutor() as pool:
        list(pool.map(create, ("ours", "theirs")))
    session.run("CREATE TABLE bare (LIKE ours)")
    session.warm("ours", "theirs")


def create_index(session: Session, table: str, definition: str) -> float:
    """Replaces the table's index, and returns the size of the new one."""
    session.run(f"DROP INDEX IF EXISTS {table}_key")
    session.run(f"CREATE INDEX {table}_key ON {table} {definition}")
    session.warm(f"{table}_key")
    return float(session.run(f"SELECT pg_relation_size('{table}_key')"))


def rebuild(session: Session, table: str, definition: str) -> Job:
    """A job that creates the table's index at its first run, and rebuilds it at the others."""
    create = f"CREATE INDEX IF NOT EXISTS {table}_key ON {table} {definition}"
    statements = itertools.chain([create], itertools.repeat(f"REINDEX TABLE {table}"))
    return lambda: session.run(next(statements))


def lookups(session: Session, table: str, conditions: list[str], count: int) -> Job:
    """A job that sends the next `count` queries, each planned anew, and fetches their rows."""
    upcoming = itertools.cycle(conditions)

    def job() -> None:
        for condition in itertools.islice(upcoming, count):
            if session.run(f"SELECT * FROM {table} WHERE {condition}") is None:
                raise RuntimeError(f"no row has {condition}")

    return job


def race_lookups(
    report: Report, work: str, conditions: list[str], against: str, rival: Session, target: Target
) -> None:
    """Our side has default settings. A rival without an index gets one lookup a round."""
    count = 1 if against == "no index" else LOOKUPS
    our_times, their_times = race(
        lookups(Session(workers=2), "ours", conditions, LOOKUPS),
        lookups(rival, "theirs", conditions, count),
    )
    each = [seconds / LOOKUPS for seconds in our_times]
    report.times(work, against, each, [seconds / count for seconds in their_times], target)


def spread_numbers(rows: int) -> list[int]:
    return [1 + i * 7_654_321 % rows for i in range(1, LOOKUPS * (ROUNDS + 1) + 1)]


def brin_definition(session: Session, column: str, pages: int, rate: float) -> str:
    """It is told the true number of keys."""
    rows_per_page = session.run(
        "SELECT reltuples / relpages FROM pg_class WHERE relname = 'theirs'"
    )
    keys = round(rows_per_page * pages / (BURST if column == "trace" else 1)) + 1
    key_type = session.run(f"SELECT pg_typeof({column})::text FROM ours LIMIT 1")
    return (
        f"USING brin ({column} {key_type}_bloom_ops (n_distinct_per_range = {keys}, "
        f"false_positive_rate = {rate})) WITH (pages_per_range = {pages})"
    )


def fastest_brin(
    session: Session, column: str, size: float, conditions: list[str]
) -> tuple[int, float]:
    """The pages and the rate of the fastest BRIN index that is at most a tenth larger than ours.

    A filter must fit a page, which limits the ranges.
    """
    seconds = {}
    choices = (32, 64, 128) if column == "trace" else (16, 48)
    for choice in itertools.product(choices, (0.0001, 0.001)):
        definition = brin_definition(session, column, *choice)
        if create_index(session, "theirs", definition) <= max(1.1 * size, LEAST_BRIN_BYTES):
            (times,) = race(lookups(session, "theirs", conditions, 10), rounds=5)
            seconds[choice] = statistics.median(times)
    return min(seconds, key=lambda choice: seconds[choice])


def create_brin(session: Session, column: str, size: float, conditions: list[str]) -> str:
    """Gives the rival table its best BRIN index, and describes that."""
    if column not in BEST_BRIN:
        BEST_BRIN[column] = fastest_brin(session, column, size, conditions)
    pages, rate = BEST_BRIN[column]
    brin_size = create_index(session, "theirs", brin_definition(session, column, pages, rate))
    return f"BRIN bloom, {pages} pages at {rate}, {brin_size / 2**20:.3g} MB"


class Copy:
    """A job that loads the next file into a table, and notes the WAL that this has written."""

    def __init__(self, table: str, files: list[Path]) -> None:
        self.session = Session()
        self.statements = (f"COPY {table} FROM '{file}'" for file in files)
        # GIN puts part of the work off until its pending list is full.
        self.finish = (
            "SELECT gin_clean_pending_list(c.oid) FROM pg_class AS c JOIN pg_am AS a ON a.oid = relam "
            f"WHERE relname = '{table}_key' AND amname = 'gin'"
        )
        self.wal_bytes: list[float] = []

    def __call__(self) -> None:
        start = self.session.run("SELECT pg_current_wal_insert_lsn()")
        self.session.run(next(self.statements))
        self.session.run(self.finish)
        written = self.session.run("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", start)
        self.wal_bytes.append(float(written))


def write_files(session: Session, queries: list[str]) -> list[Path]:
    folder = Path(session.run("SHOW data_directory")).parent
    files = [folder / f"range_index_{i}" for i in range(len(queries))]
    for query, file in zip(queries, files, strict=True):
        session.run(f"COPY ({query}) TO '{file}'")
    return files


def race_copies(
    report: Report, work: str, files: list[Path], against: str, times: float, wal: float | None
) -> None:
    """Half of the loads start at a checkpoint. The times and the WAL include the table's."""
    checkpoint = Session().job("CHECKPOINT")
    half = len(files) // 2
    for when, batches, before in (
        ("after a checkpoint", files[:half], checkpoint),
        ("between checkpoints", files[half:], lambda: None),
    ):
        ours, theirs, bare = (Copy(table, batches) for table in ("ours", "theirs", "bare"))
        _, our_times, bare_times, their_times, _ = race(before, ours, bare, theirs, before)
        our_wal, their_wal, bare_wal = (
            statistics.median(copy.wal_bytes[1:]) for copy in (ours, theirs, bare)
        )
        report.times(f"{work}, {when}", against, our_times, their_times, faster(times))
        report.times("The same", "no index", our_times, bare_times, within())
        report.sizes("Its WAL", against, our_wal, their_wal, wal)
        report.sizes(
            "Its WAL without the table's", against, our_wal - bare_wal, their_wal - bare_wal, wal
        )


def compare_column(report: Report, key_type: str, column: str) -> None:
    session = Session(workers=2)
    keys = f"{key_type} keys, {PATTERNS[column]}"
    is_unique = column == "request"
    conditions = [
        f"{column} = '{session.run('SELECT ' + KEYS[key_type].format(number))}'"
        for number in (n if is_unique else -(n // BURST) for n in spread_numbers(ROWS))
    ]
    work = f"Lookup, {keys}"
    size = create_index(session, "ours", OURS.format(column))
    session.run("DROP INDEX IF EXISTS theirs_key")
    race_lookups(report, work, conditions, "no index", session, faster(500))

    forced = Session(enable_seqscan="off", jit="off")
    brin = create_brin(forced, column, size, conditions)
    race_lookups(report, work, conditions, brin, forced, faster(10))

    session.run("DROP INDEX theirs_key")
    report.compare(
        f"Build, {keys}",
        rebuild(session, "ours", OURS.format(column)),
        {"btree": (rebuild(session, "theirs", f"({column})"), faster(4))},
    )
    session.warm("ours_key", "theirs_key")
    race_lookups(report, work, conditions, "btree", session, within())
    btree_size = session.run("SELECT pg_relation_size('theirs_key')")
    report.sizes(f"Size, {keys}", "btree", size, btree_size, 10 if is_unique else None)


def time_common_values(report: Report) -> None:
    """Queries that the index cannot speed up, or only somewhat, under default settings."""
    session = Session(workers=2)
    session.run("DROP INDEX theirs_key")
    create_index(session, "ours", OURS.format("host, request"))
    session.create("wanted", "SELECT request FROM ours ORDER BY request LIMIT 20000")
    for work, condition, target in (
        ("A value that is in most ranges", "host = 7", within(1.1)),
        ("A join on 100 keys", "request IN (TABLE wanted LIMIT 100)", faster()),
        ("A join on 20,000 keys", "request IN (TABLE wanted)", within(1.1)),
    ):
        ours, theirs = (
            session.job(f"SELECT count(message) FROM {table} WHERE {condition}")
            for table in ("ours", "theirs")
        )
        report.compare(work, ours, {"no index": (theirs, target)})
    session.run("DROP TABLE wanted")


def compare_keys(report: Report, key_type: str) -> None:
    session = Session()
    create_tables(session, log_rows(key_type, 1, ROWS))
    compare_column(report, key_type, "trace")
    if key_type == "uuid":
        time_common_values(report)
    compare_column(report, key_type, "request")
    batches = [
        log_rows(key_type, ROWS + 1 + i * COPY_ROWS, COPY_ROWS) for i in range(2 * (ROUNDS + 1))
    ]
    work = f"`COPY` of {COPY_ROWS:,} rows, {key_type} keys"
    race_copies(report, work, write_files(session, batches), "btree", 3, 5)


def compare_elements(report: Report) -> None:
    """On a fifth of the rows, since GIN takes minutes to build for them all."""
    session = Session(workers=2)
    rows, batch = ROWS // 5, COPY_ROWS // 2
    batches = [event_rows(rows + 1 + i * batch, batch) for i in range(2 * (ROUNDS + 1))]
    files = write_files(session, batches)
    for column, our_class, gin_class, condition in (
        ("tags", "array_element_ops", "array_ops", "tags @> '{{order:{}}}'"),
        ("doc", "jsonb_path_ops", "jsonb_path_ops", """doc @> '{{"order": {}}}'"""),
    ):
        name = f"{rows:,} rows of {'tags' if column == 'tags' else '`jsonb`'}"
        conditions = [condition.format(n) for n in spread_numbers(rows)]
        create_tables(session, event_rows(1, rows))
        size = create_index(session, "ours", OURS.format(f"{column} {our_class}"))
        race_lookups(report, f"Lookup, {name}", conditions, "no index", session, faster(100))
        gin_size = create_index(session, "theirs", f"USING gin ({column} {gin_class})")
        race_lookups(report, f"Lookup, {name}", conditions, "GIN", session, within())
        report.sizes(f"Size, {name}", "GIN", size, gin_size, 5)
        race_copies(report, f"`COPY` of {batch:,} more", files, "GIN", 3, None)


def run(report: Report) -> None:
    for key_type in KEYS:
        compare_keys(report, key_type)
    compare_elements(report)
    Session().run("DROP TABLE ours, theirs, bare")
