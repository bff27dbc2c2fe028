"""Probe and build the filters of PostgreSQL's bloomfilter extension, with the server's answers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from math import floor, isnan
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias
from uuid import UUID

from . import _native
from ._errors import InvalidFilterError

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["BloomFilter", "Info", "InvalidFilterError", "Key", "MutableBloomFilter"]

Binary: TypeAlias = bytes | bytearray | memoryview
Key: TypeAlias = (
    SupportsIndex | float | Decimal | str | Binary | UUID | date | tuple["Key | None", ...]
)


@dataclass(frozen=True)
class Info:
    """The row of bf_info."""

    kind: str
    key_type: str | None
    capacity: int | None
    target_fpr: float
    on_full: str
    keyed: bool
    layers: int
    bits: int | None
    hashes: int | None
    bytes: int
    fill: float
    cardinality: float | None
    fpr: float


def _require_several(keys: object) -> None:
    """Text and bytes are iterable, but are one key."""
    if isinstance(keys, str | bytes | bytearray):
        raise TypeError(f"keys must be a collection, not one {type(keys).__name__}: give [key]")


def _require_filter(other: object) -> None:
    if not isinstance(other, BloomFilter):
        cure = ": give its freeze()" if isinstance(other, MutableBloomFilter) else ""
        raise TypeError(f"expected a BloomFilter, not {type(other).__name__}{cure}")


class BloomFilter(_native.Filter):
    """An immutable filter. `key in f` is False if the key is certainly absent."""

    __slots__ = ()

    @classmethod
    def from_bytes(cls, data: Binary | str) -> Self:
        """Copies and checks a value: its bytes, or its hex text as psql prints it."""
        return cls(data)

    @classmethod
    def build(
        cls,
        keys: Iterable[Key | None],
        capacity: float | None = None,
        fpr: float | None = None,
        *,
        kind: str | None = None,
        on_full: str | None = None,
        key_type: str | None = None,
        hash_key: Binary | None = None,
        bits: int | None = None,
        hashes: int | None = None,
    ) -> Self:
        """The filter of bf_agg(key, bf_create(...)) with these settings. It skips None."""
        _require_several(keys)
        for name, value in {"kind": kind, "on_full": on_full, "key_type": key_type}.items():
            if not isinstance(value, str | None):
                raise TypeError(f"{name} must be a str, not {value!r}")
        return cls(
            _native.build(keys, capacity, fpr, kind, on_full, key_type, hash_key, bits, hashes)
        )

    @staticmethod
    def shard(key: Key, n: int, key_type: str) -> int:
        """bf_shard(key::key_type, n). A value alone does not tell its type: 0.5 may be a real."""
        return _native.shard(key, n, key_type)

    def contains_many(self, keys: Iterable[Key]) -> list[bool] | memoryview[bool]:
        """One answer a key.

        A buffer of integers, such as a NumPy array, is read in place and gives a memoryview of
        bools, which numpy.asarray wraps. Any other iterable gives a list.
        """
        _require_several(keys)
        return self._probe(keys)

    def union(self, other: BloomFilter, max_fpr: float | None = None) -> Self:
        """bf_union: a filter with the keys of both. `f | g` is the same."""
        _require_filter(other)
        return _native.union(self, other, max_fpr)

    def overlap(self, other: BloomFilter) -> int:
        """bf_overlap: the estimated number of keys that both have."""
        _require_filter(other)
        in_both, _ = _native.overlap(self, other)
        return floor(in_both + 0.5)

    def jaccard(self, other: BloomFilter) -> float | None:
        """bf_jaccard: the overlap as a fraction of the keys in either. None if both are empty."""
        _require_filter(other)
        in_both, in_either = _native.overlap(self, other)
        return in_both / in_either if in_either else None

    def diff(self, new: BloomFilter) -> bytes:
        """bf_diff: a patch that turns this filter into `new`."""
        _require_filter(new)
        return _native.diff(self, new)

    def patch(self, patch: Binary) -> Self:
        """bf_patch: applies a patch that was made from this filter, and returns the new one."""
        return _native.patch(self, patch)

    def dense(self) -> Self:
        """bf_dense: the filter with no sparse layer."""
        return _native.dense(self)

    def mutable(self) -> MutableBloomFilter:
        """A copy that takes keys. For a new one, start from BloomFilter.build([], capacity)."""
        return MutableBloomFilter(self)

    def info(self) -> Info:
        """The first call reads the whole filter."""
        kind, key_type, capacity, target, on_full, keyed, layers, bits, hashes, size, *estimates = (
            self._describe()
        )
        fill, cardinality, fpr = estimates
        return Info(
            kind=kind,
            key_type=key_type,
            capacity=capacity or None,
            target_fpr=target,
            on_full=on_full,
            keyed=bool(keyed),
            layers=layers,
            bits=bits or None,
            hashes=hashes or None,
            bytes=size,
            fill=fill,
            cardinality=None if isnan(cardinality) else cardinality,
            fpr=fpr,
        )

    def __or__(self, other: BloomFilter) -> Self:
        return self.union(other) if isinstance(other, BloomFilter) else NotImplemented

    def __bytes__(self) -> bytes:
        return self.to_bytes()

    def __eq__(self, other: object) -> bool:
        """As in SQL, this compares bytes and not sets."""
        if not isinstance(other, BloomFilter):
            return NotImplemented
        return self.to_bytes() == other.to_bytes()

    def __hash__(self) -> int:
        return hash(self.to_bytes())

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self.to_bytes(),)

    def __repr__(self) -> str:
        info = self.info()
        return f"<BloomFilter {info.kind} of {info.key_type or 'no'} keys, {info.bytes} bytes>"


class MutableBloomFilter(_native.Mutable):
    """A filter that takes keys in constant time. `key in f` finds each key that was added."""

    __slots__ = ()

    def add_many(self, keys: Iterable[Key | None]) -> None:
        """Adds each key. A buffer of integers, such as a NumPy array, is read in place."""
        _require_several(keys)
        self._add_many(keys)

    def contains_many(self, keys: Iterable[Key]) -> list[bool] | memoryview[bool]:
        """One answer a key, in the same form as from BloomFilter.contains_many."""
        _require_several(keys)
        answers = self._probe_buffer(keys)
        return [key in self for key in keys] if answers is None else memoryview(answers).cast("?")

    def freeze(self) -> BloomFilter:
        """The filter that bf_add_all gives for all keys so far. More can be added afterwards."""
        return BloomFilter(self._to_bytes())

    def __reduce__(self) -> tuple[type[Self], tuple[BloomFilter]]:
        return type(self), (self.freeze(),)
