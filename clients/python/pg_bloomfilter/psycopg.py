"""Makes psycopg 3 load and dump the type bloomfilter as BloomFilter, in text and binary."""

from typing import Any

from psycopg import AsyncConnection, Connection, ProgrammingError
from psycopg.abc import AdaptContext, Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.pq import Format
from psycopg.types import TypeInfo

from . import BloomFilter
from ._errors import missing_type

__all__ = ["register", "register_async"]


class _TextLoader(Loader):
    def load(self, data: Buffer) -> BloomFilter:
        return BloomFilter.from_bytes(data)


class _BinaryLoader(_TextLoader):
    format = Format.BINARY


class _TextDumper(Dumper):
    def dump(self, obj: BloomFilter) -> bytes:
        return b"\\x" + obj.to_bytes().hex().encode()


class _BinaryDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: BloomFilter) -> bytes:
        return obj.to_bytes()


def _register(context: AdaptContext, name: str, info: TypeInfo | None) -> None:
    if info is None:
        raise ProgrammingError(missing_type(name))
    info.register(context)
    for loader in (_TextLoader, _BinaryLoader):
        context.adapters.register_loader(info.oid, loader)
    # The last dumper is the one that %s uses.
    for dumper in (_TextDumper, _BinaryDumper):
        with_oid = type(dumper.__name__, (dumper,), {"oid": info.oid})
        context.adapters.register_dumper(BloomFilter, with_oid)


def register(connection: Connection[Any], name: str = "bloomfilter") -> None:
    """Affects cursors made afterwards. `name` needs a schema if that is not on the search path."""
    _register(connection, name, TypeInfo.fetch(connection, name))


async def register_async(connection: AsyncConnection[Any], name: str = "bloomfilter") -> None:
    """The same for an asynchronous connection."""
    _register(connection, name, await TypeInfo.fetch(connection, name))
