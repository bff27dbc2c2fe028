"""Makes asyncpg load and dump the type bloomfilter as BloomFilter, in binary."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import Binary, BloomFilter
from ._errors import missing_type

if TYPE_CHECKING:
    from asyncpg import Connection  # type: ignore[import-untyped]

__all__ = ["register"]

_FIND_TYPE = """
    SELECT t.typname, n.nspname
    FROM pg_catalog.pg_type AS t JOIN pg_catalog.pg_namespace AS n ON n.oid = t.typnamespace
    WHERE t.oid = pg_catalog.to_regtype($1)
"""


def _dump(value: BloomFilter | Binary | str) -> bytes:
    """Bytes and hex text are what a program gave before it registered the type."""
    return (value if isinstance(value, BloomFilter) else BloomFilter.from_bytes(value)).to_bytes()


async def register(connection: Connection, name: str = "bloomfilter") -> None:
    """Give this as a pool's `init`. `name` needs a schema if that is not on the search path."""
    found = await connection.fetchrow(_FIND_TYPE, name)
    if found is None:
        raise ValueError(missing_type(name))
    await connection.set_type_codec(
        found["typname"],
        schema=found["nspname"],
        encoder=_dump,
        decoder=BloomFilter.from_bytes,
        format="binary",
    )
