"""Client and server give the same answers and build the same bytes."""

import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from pg_bloomfilter import BloomFilter
from psycopg.rows import dict_row

SHARED = Path(__file__).parent.parent / "clients"
CASES = json.loads((SHARED / "cases.json").read_text())
every_kind = pytest.mark.parametrize("kind", CASES["kinds"])


@pytest.fixture(scope="module")
def fetch_keys(connection):
    connection.execute((SHARED / "keys.sql").read_text())

    def fetch(name, limit=100_000):
        key_type, key, fields = connection.execute(
            "SELECT key_type, key, fields FROM key_sets WHERE name = %s", [name]
        ).fetchone()
        source = f"(SELECT * FROM {name} ORDER BY n LIMIT {limit}) AS s"
        rows = connection.execute(f"SELECT {fields} FROM {source}").fetchall()
        assert len(rows) == (2 if name == "booleans" else limit)
        keys = [row if len(row) > 1 else row[0] for row in rows]
        return SimpleNamespace(source=source, type=key_type, sql=key, keys=keys, members=keys[1::2])

    return fetch


@pytest.fixture(scope="module", params=CASES["keySets"])
def key_set(request, fetch_keys):
    return fetch_keys(request.param)


def aggregate(key_set, settings, condition="mod(n, 2) = 0"):
    return (
        f"(SELECT bf_agg({key_set.sql}, bf_create({settings})) FROM {key_set.source} "
        f"WHERE {condition})"
    )


def assert_agreement(connection, key_set, f):
    answers = connection.execute(
        f"SELECT array_agg(%s @> {key_set.sql}) FROM {key_set.source}", [f], binary=True
    ).fetchone()[0]
    assert all(answers[1::2]) and answers[::2].count(False) > 0.9 * len(answers[::2])
    assert f.contains_many(key_set.keys) == answers
    assert [key in f for key in key_set.keys] == answers

    info = connection.cursor(row_factory=dict_row).execute("SELECT * FROM bf_info(%s)", [f])
    assert dataclasses.asdict(f.info()) == pytest.approx(info.fetchone())


@every_kind
def test_answers_and_bytes(connection, value_of, key_set, kind):
    f = value_of(f"SELECT {aggregate(key_set, 'kind => %s')}", kind)
    assert_agreement(connection, key_set, f)
    assert BloomFilter.build(key_set.members, kind=kind, key_type=key_set.type) == f


def test_shards(value_of, key_set):
    shards = value_of(f"SELECT array_agg(bf_shard({key_set.sql}, 1000)) FROM {key_set.source}")
    assert [BloomFilter.shard(key, 1000, key_set.type) for key in key_set.keys] == shards


@pytest.mark.parametrize(
    "name",
    [
        "bigints",
        "decimals",
        "doubles",
        "texts",
        "byteas",
        "uuids",
        "booleans",
        "dates",
        "timestamps",
        "instants",
    ],
)
def test_key_type_comes_from_the_first_key(value_of, fetch_keys, name):
    key_set = fetch_keys(name, 100)
    assert BloomFilter.build(key_set.members) == value_of(f"SELECT {aggregate(key_set, '')}")


@every_kind
@pytest.mark.parametrize("name", ["bigints", "texts", "tuples"])
def test_hash_key(connection, value_of, fetch_keys, kind, name):
    key_set = fetch_keys(name, 4000)
    secret = bytes(range(100))
    f = value_of(f"SELECT {aggregate(key_set, 'kind => %s, hash_key => %s')}", kind, secret)
    assert_agreement(connection, key_set, f)
    assert (
        BloomFilter.build(key_set.members, kind=kind, hash_key=secret, key_type=key_set.type) == f
    )


@every_kind
def test_layers(connection, value_of, fetch_keys, kind):
    key_set = fetch_keys("bigints")
    few = aggregate(key_set, "kind => %s", "mod(n, 2) = 0 AND n < 9000")
    many = aggregate(key_set, "kind => %s, fpr => 1e-6", "mod(n, 2) = 0 AND n >= 9000")
    f = value_of(f"SELECT bf_union({few}, {many}, max_fpr => 0.02)", kind, kind)
    assert f.info().layers == 2
    assert_agreement(connection, key_set, f)


@every_kind
@pytest.mark.parametrize("capacity, fpr, on_full", [(6e4, 1e-9, "error"), (1e6, 0.05, "grow")])
def test_settings(value_of, fetch_keys, kind, capacity, fpr, on_full):
    key_set = fetch_keys("integers")
    f = value_of(f"SELECT {aggregate(key_set, '%s, %s, %s, %s')}", capacity, fpr, kind, on_full)
    assert BloomFilter.build(key_set.members[::-1], capacity, fpr, kind=kind, on_full=on_full) == f


def test_exact_shape_and_growth(connection, value_of, fetch_keys):
    key_set = fetch_keys("integers")
    f = value_of(f"SELECT {aggregate(key_set, 'bits => 2 ^ 20, hashes => 16')}")
    assert BloomFilter.build(key_set.members, bits=2**20, hashes=16) == f
    grown = BloomFilter.build(key_set.members, capacity=100)
    assert grown.info().layers > 1
    assert_agreement(connection, key_set, grown)
