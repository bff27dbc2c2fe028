"""Shared filters against RedisBloom, the bare protocol, and a primary key.

The comparisons with RedisBloom run only if REDISBLOOM names the Unix socket of a Redis that has the
module and its append-only log. They use, and then delete, the key "bloomfilter_bench".
"""

import os
import socket
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from database import ROWS, Session
from harness import BENCH, ROOT, ROUNDS, Report, Target, faster, median_share, output_of

REDIS = os.environ.get("REDISBLOOM")
REDIS_KEY = "bloomfilter_bench"
FOLDER = ROOT / "build" / "bench-shared"

CLIENTS = 8
BATCH = 1000
SINGLE_CALLS = ROWS // 100


@dataclass(frozen=True)
class Contender:
    """`run` returns its seconds. `prepare` runs before each round, and is not timed."""

    name: str
    run: Callable[[], float]
    prepare: Callable[[], object] = lambda: None


def compare(
    report: Report, work: str, keys: int, ours: Contender, rivals: list[tuple[Contender, Target]]
) -> None:
    """Like Report.compare, but shows keys a second."""
    contenders = [ours, *(rival for rival, _ in rivals)]
    seconds: list[list[float]] = [[] for _ in contenders]
    for turn in range(ROUNDS):
        for index in sorted(range(len(contenders)), reverse=turn % 2 == 1):
            contenders[index].prepare()
            seconds[index].append(contenders[index].run())
    rates = [f"{keys / statistics.median(times):,.0f} a second" for times in seconds]
    for index, (rival, target) in enumerate(rivals, 1):
        share = median_share(seconds[0], seconds[index])
        report.ratio(work, rival.name, share, target, rates[0], rates[index])
    if not rivals:
        report.row(work, "", rates[0], "", "", "")


@dataclass(frozen=True)
class Load:
    """The calls of one round, and the share of keys that must be answered with true."""

    calls: int
    batch: int
    key_type: str = "bigint"
    first_key: int = 0
    true_share: float = 1

    @property
    def keys(self) -> int:
        return self.calls * max(self.batch, 1)

    def send(self, *server: str, checked: bool = True) -> float:
        numbers = map(str, (CLIENTS, self.calls, self.batch, self.first_key))
        seconds, trues = output_of(FOLDER / "clients", *numbers, self.key_type, *server).split()
        assert not checked or abs(int(trues) / self.keys - self.true_share) < 0.01, (server, trues)
        return float(seconds)


def redis(*words: str) -> str:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(REDIS))
        connection.sendall(" ".join(words).encode() + b"\r\n")
        reply = connection.recv(4096).decode()
    assert not reply.startswith("-"), reply
    return reply


def empty_redis() -> None:
    redis("DEL", REDIS_KEY)
    redis("BF.RESERVE", REDIS_KEY, "0.01", str(ROWS))


def on_redis(load: Load, command: str, target: Target) -> list[tuple[Contender, Target]]:
    if REDIS is None:
        return []
    prepare = empty_redis if "ADD" in command else lambda: None
    run = partial(load.send, REDIS, command, REDIS_KEY)
    return [(Contender(f"RedisBloom's {command}", run, prepare), target)]


def on_postgres(session: Session, load: Load, function: str, table: str) -> Contender:
    query = f"SELECT bf_shared_{function}('{table}', $1)"
    prepare = (
        session.job("SELECT bf_shared_reset(%s)", table) if "add" in function else lambda: None
    )
    return Contender(function, lambda: load.send("postgres", query), prepare)


def configure(session: Session, **settings: str) -> None:
    for name, value in settings.items():
        session.run(f"ALTER SYSTEM SET {name} = {value}")
    session.run("SELECT pg_reload_conf()")
    time.sleep(0.2)


def time_single_calls(report: Report, session: Session) -> None:
    load = Load(SINGLE_CALLS, 0)
    echo = Contender("SELECT $1", lambda: load.send("postgres", "SELECT $1", checked=False))
    for function, command in (("add", "BF.ADD"), ("contains", "BF.EXISTS")):
        rivals = [(echo, faster(0.85)), *on_redis(load, command, faster())]
        ours = on_postgres(session, load, function, "logged")
        compare(report, f"Single bf_shared_{function}", load.keys, ours, rivals)


def time_batches(report: Report, session: Session, key_type: str) -> None:
    adds = Load(ROWS // BATCH, BATCH, key_type)
    for table, times in (("unlogged", 2), ("logged", 1)):
        ours = on_postgres(session, adds, "add_each", table)
        rivals = on_redis(adds, "BF.MADD", faster(times))
        compare(report, f"Adds in batches, {key_type}, {table}", adds.keys, ours, rivals)

    probes = Load(ROWS // BATCH, BATCH, key_type, first_key=ROWS // 2, true_share=0.505)
    ours = on_postgres(session, probes, "contains_each", "logged")
    rivals = on_redis(probes, "BF.MEXISTS", faster(2))
    compare(report, f"Probes in batches, {key_type}, half present", probes.keys, ours, rivals)


def time_durable_adds(report: Report, session: Session) -> None:
    for work, function, load in (
        ("Single bf_shared_add", "add", Load(SINGLE_CALLS // 5, 0)),
        ("Adds in batches, bigint", "add_each", Load(ROWS // BATCH // 5, BATCH)),
    ):
        ours = on_postgres(session, load, function, "logged")
        compare(report, f"{work}, synchronous_commit = on", load.keys, ours, [])


def timed(session: Session, name: str, statement: str, prepare: str) -> Contender:
    def run() -> float:
        start = time.perf_counter()
        session.run(statement)
        return time.perf_counter() - start

    return Contender(name, run, session.job(prepare))


def time_one_statement(report: Report, session: Session) -> None:
    count = ROWS // 10
    keys = session.keys_table("bigint", count)
    session.run("CREATE TABLE visited (key bigint PRIMARY KEY)")
    insert = f"INSERT INTO visited SELECT key FROM {keys} ON CONFLICT DO NOTHING"
    rival = timed(session, "INSERT ... ON CONFLICT DO NOTHING", insert, "TRUNCATE visited")
    for work, query in (
        ("a call for each row", f"SELECT count(bf_shared_add('logged', key)) FROM {keys}"),
        (
            "one array",
            f"SELECT cardinality(bf_shared_add_each('logged', array_agg(key))) FROM {keys}",
        ),
    ):
        ours = timed(session, work, query, "SELECT bf_shared_reset('logged')")
        compare(report, f"Adds in one statement, {work}", count, ours, [(rival, faster(5))])


def measure_space(report: Report, session: Session) -> None:
    """No checkpoint follows the reset, so the WAL has no page images."""
    session.run("SELECT bf_shared_reset('logged')")
    single = Load(SINGLE_CALLS, 0, first_key=ROWS - SINGLE_CALLS)
    batches = Load((ROWS - SINGLE_CALLS) // BATCH, BATCH)
    for work, function, load, limit in (
        ("a new key, in batches", "add_each", batches, 100),
        ("a new key, singly", "add", single, 100),
        ("a repeat", "add", Load(SINGLE_CALLS, 0, true_share=0), 0.01),
    ):
        start = session.run("SELECT pg_current_wal_insert_lsn()::text")
        load.send("postgres", f"SELECT bf_shared_{function}('logged', $1)")
        written = session.run("SELECT pg_current_wal_insert_lsn() - %s::pg_lsn", start)
        report.amount(f"WAL for {work}", float(written) / load.keys, limit, "bytes")
    size = session.run(f"SELECT pg_total_relation_size('logged') / bf_size({ROWS})::float8")
    report.amount("Size on disk, when full", size, 1.15, "x bf_size")


def run(report: Report) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    output_of("make", "-C", FOLDER, "-f", BENCH / "shared/Makefile")
    assert REDIS is None or "yes" in redis("CONFIG", "GET", "appendonly"), "appendonly is off"
    session = Session(jit="off")
    for table in ("logged", "unlogged"):
        create = f"SELECT bf_shared_create(%s, bf_create({ROWS}, 0.01), unlogged => %s)"
        session.run(create, table, table == "unlogged")
    try:
        configure(session, fsync="on", synchronous_commit="off")
        time_single_calls(report, session)
        for key_type in ("bigint", "text"):
            time_batches(report, session, key_type)
        time_one_statement(report, session)
        measure_space(report, session)
        configure(session, synchronous_commit="on")
        time_durable_adds(report, session)
    finally:
        configure(session, fsync="DEFAULT", synchronous_commit="DEFAULT")
        if REDIS is not None:
            redis("DEL", REDIS_KEY)
