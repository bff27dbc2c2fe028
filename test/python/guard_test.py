"""examples/cache-guard never denies an order that exists."""

import contextlib
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/cache-guard"
Guard = runpy.run_path(str(EXAMPLE / "guard.py"))["Guard"]
INSERT = "INSERT INTO orders (item) VALUES ('book') RETURNING id"


@pytest.fixture(autouse=True)
def tables(connection):
    connection.execute((EXAMPLE / "setup.sql").read_text())
    yield
    connection.execute("DROP TABLE orders, order_filter, order_patches")
    connection.execute("DROP PROCEDURE publish_orders")


@pytest.fixture
def guard(connection):
    """It knows the odd ids up to 999."""
    connection.execute("INSERT INTO orders (item) SELECT 'book' FROM generate_series(1, 1000)")
    connection.execute("DELETE FROM orders WHERE id % 2 = 0")
    guard = Guard()
    assert guard.may_exist(2)
    publish(connection, guard)
    assert [guard.may_exist(i) for i in range(1, 1000)] == [i % 2 == 1 for i in range(1, 1000)]
    return guard


def publish(connection, guard, times=1):
    for _ in range(times):
        connection.execute("CALL publish_orders()")
    guard.refresh(connection)


def test_an_id_that_commits_after_a_higher_one(connection, value_of, guard):
    with psycopg.connect() as slow:
        (early,) = slow.execute(INSERT).fetchone()
        late = value_of(INSERT)
        with pytest.raises(psycopg.errors.LockNotAvailable):
            publish(connection, guard)
        guard.refresh(connection)
    assert early < late and guard.may_exist(early) and guard.may_exist(late)
    publish(connection, guard)
    assert guard.may_exist(early) and not guard.may_exist(1000)


def test_own_writes_last_until_they_are_published(connection, guard):
    with guard.writing(2):
        publish(connection, guard, times=3)
        publish(connection, guard, times=3)
        connection.execute("INSERT INTO orders VALUES (2, 'restored')")
        assert guard.may_exist(2)
    for times in (0, 1, 1, 1):
        publish(connection, guard, times)
        assert guard.may_exist(2)
    connection.execute("DELETE FROM orders WHERE id = 2")
    publish(connection, guard)
    assert not guard.may_exist(2)


@pytest.mark.parametrize("missed", [1, 5, 150])
def test_catching_up(connection, guard, missed):
    connection.execute("DELETE FROM orders WHERE id = 3")
    publish(connection, guard, missed)
    assert not guard.may_exist(3) and guard.may_exist(5)


def test_with_concurrent_writers(connection, guard):
    def write():
        with psycopg.connect() as writer:
            ids = []
            for _ in range(150):
                ids += writer.execute(INSERT).fetchone()
                writer.execute("SELECT pg_sleep(random() / 500)")
                writer.commit()
                assert all(map(guard.may_exist, ids))

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write) for _ in range(3)]
        while not all(writer.done() for writer in writers):
            with contextlib.suppress(psycopg.errors.LockNotAvailable):
                publish(connection, guard)
        for writer in writers:
            writer.result()


def test_the_demo():
    output = subprocess.check_output([sys.executable, EXAMPLE / "demo.py"], text=True)
    assert output.count("let 100 of 100 new ones pass") == 3 and "at once: True" in output
    patch_size, size = map(int, re.findall("[0-9]+", output.splitlines()[-1]))
    assert patch_size < 5000 < size / 100
