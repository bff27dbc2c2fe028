"""The column type bloomfilter for SQLAlchemy 2, on any PostgreSQL driver.

Importing this makes columns of the type reflect, and makes func.bf_agg and the other functions
that return a filter give a BloomFilter. The extension's schema must be on the search path.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sqlalchemy import ColumnElement, Dialect, cast, literal, tuple_
from sqlalchemy.dialects.postgresql import BYTEA
from sqlalchemy.dialects.postgresql.base import ischema_names
from sqlalchemy.sql.functions import GenericFunction
from sqlalchemy.types import UserDefinedType

from . import Binary, BloomFilter

__all__ = ["BLOOMFILTER", "may_contain"]

_RETURN_A_FILTER = (
    "bf_add",
    "bf_add_all",
    "bf_agg",
    "bf_create",
    "bf_dense",
    "bf_for_parquet",
    "bf_from_parquet",
    "bf_index_export",
    "bf_intersect",
    "bf_patch",
    "bf_remove",
    "bf_remove_all",
    "bf_shared_export",
    "bf_union",
    "bf_union_agg",
)


def _load(value: BloomFilter | Binary | str | None) -> BloomFilter | None:
    """A driver gives hex text, unless the type was registered with it."""
    if value is None or isinstance(value, BloomFilter):
        return value
    return BloomFilter.from_bytes(value)


def _dump(value: BloomFilter | None) -> bytes | None:
    checked = _load(value)
    return None if checked is None else checked.to_bytes()


def _key(key: Any) -> Any:
    """Binds a key by its own type. SQLAlchemy would give it the type of the other operand."""
    if isinstance(key, ColumnElement) or hasattr(key, "__clause_element__"):
        return key
    return tuple_(*map(_key, key)) if isinstance(key, tuple) else literal(key)


def _argument(value: Any) -> Any:
    return literal(value, BLOOMFILTER()) if isinstance(value, BloomFilter) else value


def may_contain(filter: Any, key: Any) -> ColumnElement[bool]:
    """`filter @> key`. Each may be a column or other expression, or a Python value."""
    probe: ColumnElement[bool] = _argument(filter).bool_op("@>")(_key(key))
    return probe


class BLOOMFILTER(UserDefinedType[BloomFilter]):
    """The type of a column that holds a BloomFilter."""

    cache_ok = True

    class comparator_factory(UserDefinedType.Comparator[BloomFilter]):
        def contains(self, other: Any, **_options: Any) -> ColumnElement[bool]:
            """`filter @> key`."""
            return may_contain(self.expr, other)

        def concat(self, other: Any) -> ColumnElement[BloomFilter]:
            """`filter || other`, their union."""
            return self.expr.op("||", return_type=self.type)(other)

        union = concat

    @property
    def python_type(self) -> type[BloomFilter]:
        return BloomFilter

    def get_col_spec(self, **_options: Any) -> str:
        return "bloomfilter"

    def bind_expression(self, bindvalue: Any) -> ColumnElement[BloomFilter]:
        """Every driver can send a bytea, which is half the size of the text."""
        return cast(cast(bindvalue, BYTEA), self)

    def bind_processor(self, dialect: Dialect) -> Callable[[Any], bytes | None]:
        return _dump

    def literal_processor(self, dialect: Dialect) -> Callable[[BloomFilter], str]:
        return lambda value: f"decode('{value.to_bytes().hex()}', 'hex')"

    def result_processor(
        self, dialect: Dialect, coltype: object
    ) -> Callable[[Any], BloomFilter | None]:
        return _load


class _FilterFunction(GenericFunction[BloomFilter]):
    _register = False
    inherit_cache = True
    type = BLOOMFILTER()

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*map(_argument, arguments), **options)


ischema_names["bloomfilter"] = BLOOMFILTER
for _name in _RETURN_A_FILTER:
    type(_name, (_FilterFunction,), {"inherit_cache": True})
