"""Turns away requests for orders that do not exist, without asking the database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pg_bloomfilter import BloomFilter
from psycopg import Connection

# One statement, so that the version, the patches and the filter belong together. The whole filter
# comes only to a copy that the remaining patches do not reach.
FETCH = """
    SELECT version, newest,
        ARRAY(SELECT patch FROM order_patches WHERE version > %(have)s ORDER BY version),
        CASE WHEN version <> %(have)s
            AND NOT EXISTS (SELECT FROM order_patches WHERE version = %(have)s + 1)
        THEN filter::bytea END
    FROM order_filter
"""


@dataclass(eq=False)
class OwnWrite:
    """An id that this process has written, and that the published filter may still lack."""

    id: int
    ended: bool = False
    published_in: int | None = None  # a version that is sure to have it


class Guard:
    """Any thread may call may_exist and writing. One thread calls refresh, at an interval."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._version = -1
        self._published = BloomFilter.build([])
        self._own: list[OwnWrite] = []

        # The published filter with this process's writes, and the last id that it covers.
        # Until the first refresh that is none, and every id passes.
        self._copy = self._published.mutable()
        self._newest = float("-inf")

    def may_exist(self, order_id: int) -> bool:
        """False only if there is no such order. A newer id than the copy knows always passes."""
        with self._lock:
            return order_id > self._newest or order_id in self._copy

    @contextmanager
    def writing(self, order_id: int) -> Iterator[None]:
        """Wrap this around a transaction that gives a row an id of its own choice."""
        write = OwnWrite(order_id)
        with self._lock:
            self._own.append(write)
            self._copy.add(order_id)
        try:
            yield
        finally:
            write.ended = True

    def refresh(self, connection: Connection[Any]) -> None:
        """Takes an autocommit connection to the primary. After a failure the old copy is used."""
        with self._lock:
            ended = [write for write in self._own if write.ended and write.published_in is None]
        rows = connection.execute(FETCH, {"have": self._version}, binary=True).fetchall()
        version, newest, patches, whole = rows[0]
        published = self._published
        if whole is not None:
            published = BloomFilter.from_bytes(whole)
        else:
            for patch in patches:
                published = published.patch(patch)

        # The next version may be under way already, but the one after it starts later than now.
        for write in ended:
            write.published_in = version + 2
        copy = published.mutable()
        with self._lock:
            self._own = [w for w in self._own if w.published_in is None or w.published_in > version]
            copy.add_many(write.id for write in self._own)
            self._version, self._published = version, published
            self._copy, self._newest = copy, newest
