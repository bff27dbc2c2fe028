"""Makes psycopg2 load and dump the type bloomfilter as BloomFilter."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from psycopg2 import ProgrammingError, extensions  # type: ignore[import-untyped]

from . import BloomFilter
from ._errors import missing_type

__all__ = ["register"]

_FIND_TYPE = """
    SELECT oid, typarray, pg_catalog.format('%%s.%%I', typnamespace::regnamespace, typname)
    FROM pg_catalog.pg_type WHERE oid = pg_catalog.to_regtype(%s)
"""

# An adapter is global in psycopg2, but the type's schema differs between databases.
_type_names: WeakKeyDictionary[extensions.connection, bytes] = WeakKeyDictionary()


class _Adapter:
    """Writes a literal with a cast. As a bare bytea, two filters would be concatenated by ||."""

    def __init__(self, value: BloomFilter) -> None:
        self._bytes = extensions.Binary(value.to_bytes())
        self._type_name = b"bloomfilter"

    def prepare(self, connection: extensions.connection) -> None:
        self._bytes.prepare(connection)
        self._type_name = _type_names.get(connection, self._type_name)

    def getquoted(self) -> bytes:
        return b"%s::%s" % (self._bytes.getquoted(), self._type_name)


def _load(text: str | None, _cursor: object) -> BloomFilter | None:
    return None if text is None else BloomFilter.from_bytes(text)


def register(connection: extensions.connection, name: str = "bloomfilter") -> None:
    """`name` needs a schema if that is not on the search path. This leaves no transaction open."""
    was_idle = connection.status == extensions.STATUS_READY
    with connection.cursor(cursor_factory=extensions.cursor) as cursor:
        cursor.execute(_FIND_TYPE, [name])
        found = cursor.fetchone()
    if was_idle and not connection.autocommit:
        connection.rollback()
    if found is None:
        raise ProgrammingError(missing_type(name))

    oid, array_oid, qualified_name = found
    scalar = extensions.new_type((oid,), "BLOOMFILTER", _load)
    array = extensions.new_array_type((array_oid,), "BLOOMFILTER[]", scalar)
    for caster in (scalar, array):
        extensions.register_type(caster, connection)
    _type_names[connection] = qualified_name.encode(extensions.encodings[connection.encoding])
    extensions.register_adapter(BloomFilter, _Adapter)
