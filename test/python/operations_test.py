"""Union, overlap and patches give the server's bytes and numbers."""

import itertools

import psycopg
import pytest
from pg_bloomfilter import BloomFilter, InvalidFilterError

KINDS = ["blocked", "classic", "counting", "cuckoo", "fuse"]


def filters(kind):
    """Empty, sparse, dense, of another shape, and grown."""
    return [
        BloomFilter.build(keys, capacity, kind=kind)
        for keys, capacity in [
            ([], None),
            (range(30), 20_000),
            (range(20, 60), 20_000),
            (range(9000), 20_000),
            (range(6000, 15_000), 20_000),
            (range(5000), None),
            (range(5000), 100),
        ]
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["union", "overlap", "jaccard", "diff"])
def test_same_result_or_both_refuse(value_of, kind, name):
    answered = 0
    for a, b in itertools.product(filters(kind), repeat=2):
        try:
            expected = value_of(f"SELECT bf_{name}(%s, %s)", a, b)
        except psycopg.Error:
            with pytest.raises(ValueError, match="cannot"):
                getattr(a, name)(b)
            continue
        answered += 1
        assert getattr(a, name)(b) == (pytest.approx(expected) if name == "jaccard" else expected)
        if name == "diff":
            assert a.patch(expected) == b
            assert a.patch(expected).contains_many(range(99)) == b.contains_many(range(99))
    assert answered >= 20 or (name in ("overlap", "jaccard") and kind in ("cuckoo", "fuse"))


def test_known_answers(value_of):
    _, few, others, many, more, *_ = filters("blocked")
    assert (few.overlap(others), few.jaccard(others)) == (10, 10 / 60)
    assert many.overlap(more) == pytest.approx(3000, abs=150)
    assert many | more == BloomFilter.build(range(15_000), 20_000)
    assert few.dense() == value_of("SELECT bf_dense(%s)", few) != few
    assert value_of("SELECT bf_intersect(%s, %s)", many, more).info().cardinality is None


def test_refusals():
    f, g = BloomFilter.build(range(1000)), BloomFilter.build(range(1000, 3000))
    for other, error, message in [
        (BloomFilter.build(["a"]), TypeError, "key types numeric and text"),
        (BloomFilter.build([1], kind="classic"), ValueError, "kinds blocked and classic"),
        (BloomFilter.build([1], hash_key=b"k"), ValueError, "different hash keys"),
        (f.to_bytes(), TypeError, "Filter"),
    ]:
        with pytest.raises(error, match=message):
            f.union(other)
    with pytest.raises(ValueError, match="different shapes: .* capacity such as [0-9]{4}$"):
        f.overlap(g)
    with pytest.raises(ValueError, match="above max_fpr"):
        f.union(g, max_fpr=1e-6)
    with pytest.raises(ValueError, match="not 0"):
        f.union(g, max_fpr=0)


def test_bad_patches():
    old, new = BloomFilter.build(range(1000), 2000), BloomFilter.build(range(1010), 2000)
    patch = old.diff(new)
    with pytest.raises(InvalidFilterError, match="another value"):
        new.patch(patch)
    with pytest.raises(InvalidFilterError, match="not a patch"):
        old.patch(new.to_bytes())
    for at in range(len(patch)):
        for damaged in (patch[:at], patch[:at] + bytes([patch[at] ^ 1]) + patch[at + 1 :]):
            with pytest.raises(InvalidFilterError):
                old.patch(damaged)
    assert old.patch(memoryview(patch)) == new
