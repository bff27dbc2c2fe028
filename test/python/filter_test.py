"""Loading, building with settings, and the psycopg adapter."""

import asyncio
import base64
import gzip
import pickle
import subprocess
import textwrap

import psycopg
import pytest
from pg_bloomfilter import BloomFilter, InvalidFilterError
from pg_bloomfilter.psycopg import register, register_async

QUERY = "SELECT bf_agg(i) AS f FROM generate_series(1, 100) AS i"


@pytest.fixture(scope="module")
def value(value_of):
    return value_of(f"SELECT f::bytea FROM ({QUERY}) AS s")


def psql(*arguments):
    return subprocess.run(["psql", "-X", *arguments], check=True, capture_output=True).stdout


def test_forms_of_a_value(value):
    digits = value.hex()
    for data in (
        value,
        memoryview(b"--" + value)[2:],
        digits,
        f"\ufeff \\X{digits.upper()}\r\n",
        value.hex("\n", -38),
        *(psql(option, "-c", QUERY) for option in ("-At", "-q", "-x", "--csv")),
        psql("-c", f"COPY ({QUERY}) TO STDOUT").decode(),
        psql("-c", f"COPY (SELECT 4, f, 5, 17 FROM ({QUERY}) AS s) TO STDOUT"),
    ):
        assert BloomFilter.from_bytes(data).to_bytes() == value


def test_white_space_may_fall_anywhere(value):
    text = "\\x" + value.hex()
    folded = ["\r\n  ".join(textwrap.wrap(text, width)) for width in range(1, 82)]
    split = [text[:at] + " \t\n\v\f\r"[at % 6] + text[at:] for at in range(len(text))]
    for data in [*folded, *split, "4" + " " * 1_000_000 + "-" + text]:
        assert BloomFilter.from_bytes(data).to_bytes() == value


def test_other_forms_are_named(value):
    text = psql("-At", "-c", QUERY).decode()
    wrapped = ("-P", "format=wrapped", "-c", QUERY, "-P")
    escaped = ("-qAt", "-c", "SET bytea_output = escape", "-c")
    for data, message in [
        *((text.encode(name), "UTF-16") for name in ("utf-16", "utf-16-le", "utf-16-be")),
        (psql(*wrapped, "columns=79"), "wrapped format"),
        (psql(*wrapped, "columns=80", "-x"), "wrapped format"),
        (psql(*wrapped, "columns=80", "-P", "linestyle=unicode"), "wrapped format"),
        (text[:100] + "...", "shortened"),
        (text[:101] + "O" + text[102:], 'end at "O" after 49 bytes'),
        (text[:100] + "\N{NO-BREAK SPACE}" + text[100:], "non-ASCII character after 49 bytes"),
        (psql(*escaped, f"SELECT f::bytea FROM ({QUERY}) AS s"), "escape format"),
        (psql("-c", f"COPY ({QUERY}) TO STDOUT (FORMAT binary)"), "COPY's binary format"),
        (psql("-At", "-c", "SELECT NULL::bloomfilter"), "empty"),
        (base64.b64encode(value), "base64"),
        (gzip.compress(value), "gzip"),
        (f"{value.hex()}\n{value.hex()}\n", "several filters"),
    ]:
        with pytest.raises(InvalidFilterError, match=message):
            BloomFilter.from_bytes(data)


def test_a_filter_is_an_independent_value(value):
    data = bytearray(value)
    f = BloomFilter.from_bytes(data)
    data[:] = bytes(len(data))
    assert bytes(f) == value
    assert {f, pickle.loads(pickle.dumps(f))} == {f}
    assert repr(f) == f"<BloomFilter blocked of numeric keys, {len(value)} bytes>"


def test_damage_is_refused(value):
    cut = [value[:size] for size in range(len(value))]
    flipped = [
        value[:at] + bytes([value[at] ^ 1 << bit]) + value[at + 1 :]
        for at in range(len(value))
        for bit in range(8)
    ]
    for data in [*cut, *flipped, value + b"\0"]:
        for form in (data, data.hex()):
            with pytest.raises(InvalidFilterError):
                BloomFilter.from_bytes(form)


def test_errors_say_what_is_wrong(value):
    for data, message in [
        (value[:4] + b"\x09" + value[5:], "format version 9.*upgrade"),
        (value[:50], "length of 50 bytes"),
        (value[:-8] + bytes(8), "checksum"),
        ("<html>", "'<html>' starts neither"),
        (psql("-At", "-c", QUERY, "-c", QUERY), "several filters"),
    ]:
        with pytest.raises(InvalidFilterError, match=message):
            BloomFilter.from_bytes(data)
    with pytest.raises(TypeError):
        BloomFilter.from_bytes(None)


def test_empty_filters(value_of):
    assert BloomFilter.build([None], 10) == value_of("SELECT bf_agg(NULL::int, 10)")
    kept = BloomFilter.build([], 1000, 1e-6, kind="cuckoo", key_type="uuid", hash_key=b"secret")
    assert kept == value_of("SELECT bf_create(1000, 1e-6, 'cuckoo', NULL, 'uuid', 'secret')")
    untyped = value_of("SELECT bf_create()")
    assert untyped.contains_many([1, "a", (1, b"")]) == [False] * 3
    assert (untyped.info().key_type, untyped.info().bits) == (None, None)
    typed = value_of("SELECT bf_create(1000, key_type => 'uuid')")
    assert typed.info().bits == value_of("SELECT bits FROM bf_info(%s)", typed)
    with pytest.raises(TypeError):
        assert 1 in typed


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"capacity": 0.01}, "capacity must be .* not 0.01"),
        ({"capacity": 1e12}, "limit of 480 MiB"),
        ({"fpr": float("nan")}, "fpr must be .* not nan"),
        ({"kind": "round"}, "kind 'round' is not recognized: give one of blocked"),
        ({"on_full": "stop"}, "'stop' is not"),
        ({"capacity": 1, "on_full": " Error "}, "full"),
        ({"key_type": "citext"}, "'citext' is not recognized"),
        ({"key_type": "(int, text"}, "not recognized"),
        ({"key_type": "(" * 9 + "int" + ")" * 9}, "not recognized"),
        ({"hash_key": b""}, "1 to 255 bytes long, not 0"),
        ({"kind": "fuse", "on_full": "saturate"}, "cannot saturate"),
        ({"bits": 100}, "cannot have bits 100"),
        ({"bits": 256, "capacity": 1}, "cannot both"),
        ({"hashes": 8}, "requires bits"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        BloomFilter.build(range(1000), **settings)


def test_bad_keys_for_a_build():
    for keys, error, message in [
        ([1, b"1"], TypeError, "does not match"),
        ([(1, None)], TypeError, "give a key type"),
        ([object()], TypeError, "cannot be a key"),
        ([(1,) * 254], ValueError, "up to 253 fields"),
        ("abc", TypeError, r"give \[key\]"),
    ]:
        with pytest.raises(error, match=message):
            BloomFilter.build(keys)


def test_repeated_keys_are_counted(value_of):
    f = BloomFilter.build([1, 2, 1, 1], kind="counting")
    assert value_of("SELECT bf_count(%s, 1)", f) == 3
    with pytest.raises(ValueError, match="repeat too often"):
        BloomFilter.build([1] * 100, kind="cuckoo")


@pytest.mark.parametrize(
    "literal",
    [
        "'42'",
        "42::int2",
        "0.1::real",
        "'a'::char(3)",
        "1.5::numeric(10, 2)",
        "'2024-02-29'::timestamp(3)",
        "'2024-02-29'::timestamptz(3)",
    ],
)
def test_shard_takes_the_type_of_the_column(connection, literal):
    with connection.transaction(force_rollback=True):
        connection.execute(f"CREATE TABLE sharded AS SELECT {literal} AS key")
        key, key_type, shard = connection.execute(
            "SELECT key, format_type(atttypid, atttypmod), bf_shard(key, 1000) "
            "FROM sharded, pg_attribute WHERE attrelid = sharded.tableoid AND attnum = 1"
        ).fetchone()
    assert BloomFilter.shard(key, 1000, key_type) == shard
    with pytest.raises(TypeError):
        BloomFilter.shard(key, 1000, None)
    with pytest.raises(ValueError, match="not 0"):
        BloomFilter.shard(key, 0, key_type)


@pytest.mark.parametrize("placeholder", ["%s", "%t", "%b"])
@pytest.mark.parametrize("binary", [False, True])
def test_adapter(connection, value, placeholder, binary):
    f = BloomFilter.from_bytes(value)
    query = f"SELECT {placeholder}, {placeholder} @> 5, {placeholder}, NULL::bloomfilter"
    assert connection.execute(query, [f, f, [f]], binary=binary).fetchone() == (f, True, [f], None)


def test_adapter_is_asynchronous_too(value):
    async def fetch():
        async with await psycopg.AsyncConnection.connect() as connection:
            await register_async(connection, "public.bloomfilter")
            return await (await connection.execute(QUERY)).fetchone()

    assert asyncio.run(fetch()) == (BloomFilter.from_bytes(value),)


def test_adapter_needs_the_extension():
    refusal = pytest.raises(psycopg.ProgrammingError, match="CREATE EXTENSION")
    with psycopg.connect(dbname="template1") as connection, refusal:
        register(connection)
