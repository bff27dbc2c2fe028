"""The column type bloomfilter for SQLAlchemy 2, on any PostgreSQL driver.

Importing this makes columns of the type reflect, and makes func.bf_agg and the other functions
take and give a BloomFilter. The extension's schema must be on the search path.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import index
from typing import Any, SupportsIndex

from sqlalchemy import (
    BindParameter,
    ClauseElement,
    ColumnElement,
    Dialect,
    Select,
    cast,
    literal,
    tuple_,
    type_coerce,
)
from sqlalchemy.dialects.postgresql import ARRAY, BYTEA
from sqlalchemy.dialects.postgresql.base import ischema_names
from sqlalchemy.sql.functions import GenericFunction
from sqlalchemy.types import (
    BigInteger,
    Boolean,
    Double,
    Integer,
    NullType,
    TypeEngine,
    UserDefinedType,
)

from . import Binary, BloomFilter, MutableBloomFilter

__all__ = ["BLOOMFILTER", "may_contain"]


def _load(value: BloomFilter | Binary | str | None) -> BloomFilter | None:
    """A driver gives hex text, unless the type was registered with it."""
    if value is None or isinstance(value, BloomFilter):
        return value
    return BloomFilter.from_bytes(value)


def _dump(value: BloomFilter | None) -> bytes | None:
    checked = _load(value)
    return None if checked is None else checked.to_bytes()


class _Untyped(UserDefinedType[Any]):
    """Leaves a value to the driver. SQLAlchemy would give it the type of the other operand."""

    cache_ok = True


def _array(keys: list[Any]) -> ColumnElement[Any]:
    """asyncpg must be told the elements' type. A cast to it would change keys of another type."""
    samples = {
        (type(key), not getattr(key, "tzinfo", None)): key for key in keys if key is not None
    }
    if len(samples) > 1:
        one, other, *_ = samples.values()
        raise TypeError(f"the keys of a list must have one type, unlike {one!r} and {other!r}")
    first = next(iter(samples.values()), "")
    element = BigInteger() if type(first) is int else _bind(first).type
    return cast(literal(keys, ARRAY(element)), ARRAY(element))


def _bind(value: Any) -> Any:
    """Makes an expression of a filter, a key or a list of keys, with one type on every driver."""
    if isinstance(value, BloomFilter):
        return literal(value, BLOOMFILTER())
    if isinstance(value, MutableBloomFilter):
        raise TypeError("a MutableBloomFilter cannot be sent: give its freeze()")
    if isinstance(value, Select):
        return value.scalar_subquery()
    if isinstance(value, tuple):
        return tuple_(*map(_bind, value))
    if isinstance(value, list):
        return _array(value)
    if isinstance(value, float):
        return cast(float(value), Double)  # psycopg2 would write a numeric
    if isinstance(value, ClauseElement) or hasattr(value, "__clause_element__"):
        return value
    is_foreign_integer = isinstance(value, SupportsIndex) and not isinstance(value, int)
    return literal(index(value) if is_foreign_integer else value)


def may_contain(filter: Any, key: Any) -> ColumnElement[bool]:
    """`filter @> key`. Each may be a column or other expression, or a Python value."""
    left = _bind(_load(filter) if isinstance(filter, Binary | str) else filter)
    right = _bind(key)
    if isinstance(right, BindParameter) and isinstance(right.type, NullType):
        right = type_coerce(right, _Untyped())
    probe: ColumnElement[bool] = left.bool_op("@>")(right)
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

    def coerce_compared_value(self, op: Any, value: Any) -> TypeEngine[Any]:
        """The right side of op("@>") is a key. That of any other operator is a filter."""
        return literal(value).type if getattr(op, "opstring", None) == "@>" else self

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


class _Function(GenericFunction[Any]):
    _register = False
    inherit_cache = True

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*map(_bind, arguments), **options)


# The functions that take or give a filter, or take a list of keys, by the type of their result.
_FUNCTIONS: list[tuple[TypeEngine[Any], str]] = [
    (BLOOMFILTER(), "bf_add bf_add_all bf_agg bf_create bf_dense bf_intersect bf_patch"),
    (BLOOMFILTER(), "bf_remove bf_remove_all bf_union bf_union_agg"),
    (BLOOMFILTER(), "bf_for_parquet bf_from_parquet bf_index_export bf_shared_export"),
    (Boolean(), "bf_contains"),
    (ARRAY(Boolean), "bf_contains_each bf_shared_add_each bf_shared_contains_each"),
    (Double(), "bf_cardinality bf_fpr bf_jaccard bf_overlap"),
    (Integer(), "bf_count"),
    (BYTEA(), "bf_diff bf_to_parquet"),
    (NullType(), "bf_info bf_shared_create"),
]

ischema_names["bloomfilter"] = BLOOMFILTER
for _type, _names in _FUNCTIONS:
    for _name in _names.split():
        type(_name, (_Function,), {"inherit_cache": True, "type": _type})
