"""MutableBloomFilter against bf_add_all."""

import pickle

import numpy as np
import pytest
from pg_bloomfilter import BloomFilter, MutableBloomFilter

KINDS = ["blocked", "classic", "counting", "cuckoo"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "capacity, first", [(None, 0), (20_000, 0), (20_000, 3), (20_000, 9000), (1e6, 0), (1e6, 9000)]
)
def test_bytes_of_the_server(value_of, kind, capacity, first):
    start = BloomFilter.build(range(first), capacity, kind=kind)
    f = start.mutable()
    keys = []
    for more in ([-1, -1, None], range(10_000, 10_600), np.arange(20_000, 29_000)):
        f.add_many(more)
        keys += [None if key is None else int(key) for key in more]
        assert f.freeze() == value_of("SELECT bf_add_all(%s, %s::bigint[])", start, keys)
    assert start == BloomFilter.build(range(first), capacity, kind=kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("capacity", [None, 10, 3000, 100_000])
def test_a_key_passes_at_once_and_for_good(kind, capacity):
    f = BloomFilter.build(["first"], capacity, kind=kind).mutable()
    keys = [f"key {i}" for i in range(30_000)]
    for key in keys:
        f.add(key)
        assert key in f
    for filled in (f, f.freeze(), pickle.loads(pickle.dumps(f))):
        assert all(filled.contains_many(["first", *keys]))
        assert sum(filled.contains_many(f"other {i}" for i in range(20_000))) < 250


@pytest.mark.parametrize("hash_key", [None, b"secret"])
@pytest.mark.parametrize("capacity, first", [(None, 0), (1e5, 500), (1000, 1000)])
def test_a_buffer_gets_the_answers_of_single_probes(capacity, first, hash_key):
    f = BloomFilter.build(range(first), capacity, hash_key=hash_key).mutable()
    f.add_many(range(-700, 0))
    for keys in (np.arange(-900, 2000), np.arange(-900, 2000, dtype=np.int16)[::3], np.arange(0)):
        answers = f.contains_many(keys)
        assert isinstance(answers, memoryview)
        assert list(answers) == [int(key) in f for key in keys]
    with pytest.raises(TypeError, match="does not match"):
        BloomFilter.build(["a"]).mutable().contains_many(np.arange(3))


def test_millions_of_keys_past_the_capacity():
    f = BloomFilter.build([0], 1000).mutable()
    keys = np.arange(4_500_000)
    f.add_many(keys)
    assert all(f.contains_many(range(0, len(keys), 101)))
    assert np.asarray(f.freeze().contains_many(keys)).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("capacity", [5, 300, 5000])
def test_a_full_filter_keeps_its_keys(kind, capacity):
    f = BloomFilter.build([], capacity, kind=kind, on_full="error").mutable()
    added = []
    with pytest.raises(ValueError, match="full"):
        for key in range(100_000):
            f.add(key)
            added.append(key)
    assert len(added) >= capacity
    assert all(f.contains_many(added)) and all(f.freeze().contains_many(added))


def test_key_types_and_hash_keys(value_of):
    f = MutableBloomFilter(value_of("SELECT bf_create(hash_key => 'secret')"))
    assert (1, "a") not in f
    f.add((1, "a"))
    with pytest.raises(TypeError, match="does not match"):
        f.add_many([(2, "b"), 3])
    assert f.freeze() == value_of(
        "SELECT bf_agg((i, t), bf_create(hash_key => 'secret')) "
        "FROM (VALUES (1, 'a'), (2, 'b')) AS v (i, t)"
    )


def test_the_iterator_sees_each_add():
    f = BloomFilter.build([], kind="counting").mutable()
    f.add_many(key for key in [1, 2, 1] if key not in f)
    assert f.freeze() == BloomFilter.build([1, 2], kind="counting")


def test_refusals():
    with pytest.raises(ValueError, match="built once"):
        BloomFilter.build([1], kind="fuse").mutable()
    with pytest.raises(TypeError, match=r"give its freeze\(\)"):
        BloomFilter.build([1]).union(BloomFilter.build([2]).mutable())
    with pytest.raises(TypeError):
        MutableBloomFilter(b"BLMF")
    with pytest.raises(TypeError, match=r"give \[key\]"):
        BloomFilter.build([]).mutable().add_many("abc")
