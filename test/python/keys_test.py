"""Keys of every form, right and wrong."""

import array
import ctypes
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import numpy as np
import pytest
from pg_bloomfilter import BloomFilter

ID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
INDIA = timezone(timedelta(hours=5, minutes=30))


@pytest.mark.parametrize(
    "key_type, spellings",
    [
        ("numeric", [42, Decimal("42.00"), Decimal("4.2E+1"), np.int8(42), " +042. ", "4200e-2"]),
        ("numeric", [0, Decimal("-0.0"), Decimal("0E+9"), "-.0"]),
        ("numeric", [-(10**30), Decimal("-1E+30")]),
        ("numeric", [Decimal("0.05"), ".050", "5E-2"]),
        ("numeric", [Decimal("-Infinity"), "-inf"]),
        ("float8", [0.0, -0.0, np.float64(0)]),
        ("real", [float("nan"), -float("nan")]),
        ("real", [-7.038531e-26]),
        ("char(3)", ["a", "a     "]),
        ("bytea", [b"ab", bytearray(b"ab"), memoryview(b"a-b")[::2]]),
        ("uuid", [UUID(ID), ID.upper(), f"{{{ID}}}", ID.replace("-", "") + "\r\n"]),
        ("date", [date(2024, 2, 29), " 2024-02-29\n"]),
        ("timestamp", [datetime(2024, 2, 29), "2024-02-29", "2024-02-29t00:00:00.000000000"]),
        ("timestamp", [datetime(1, 1, 1, 1, 2, 3, 4), "0001-01-01 01:02:03.000004"]),
        (
            "timestamptz",
            [
                datetime(2024, 1, 1, 1, 0, 0, 7, INDIA),
                datetime(2023, 12, 31, 18, 30, 0, 7, timezone(timedelta(hours=-1))),
                "2023-12-31T19:30:00.000007Z",
                "2023-12-31 19:30:00.000007 UTC",
                "2024-01-01 01:00:00.000007+0530",
            ],
        ),
    ],
)
def test_equal_values_are_one_key(value_of, key_type, spellings):
    literal = spellings[0].decode() if key_type == "bytea" else str(spellings[0])
    f = value_of(f"SELECT bf_agg(%s::text::{key_type}, NULL, 1e-9)", literal)
    for key in spellings:
        assert key in f
        assert BloomFilter.build([key], fpr=1e-9, key_type=key_type) == f


def test_nested_tuples(value_of):
    f = value_of("SELECT bf_agg((1, (NULL::date, 'a'::text), 2.5), NULL, 1e-9)")
    key = (1, (None, "a"), Decimal("2.5"))
    assert f.contains_many([key, (1, (None, "b"), "2.5"), (1, None, 2)]) == [True, False, False]
    assert BloomFilter.build([key], fpr=1e-9, key_type="(INT, (date,text) ,numeric(2, 1))") == f
    assert BloomFilter.build([(1, ("a",))]) == value_of("SELECT bf_agg((1, ROW('a'::text)))")


@pytest.mark.parametrize(
    "stored, key, error, message",
    [
        ("1", 1.0, TypeError, "1.0 does not match the key type numeric"),
        ("1", True, TypeError, "True does not match"),
        ("1", None, TypeError, "None is not a key"),
        ("1", [1], TypeError, r"\[1\] does not match"),
        ("1", "1 2", ValueError, "'1 2' is not a value of the key type numeric"),
        ("1", "", ValueError, "not a value"),
        ("1", Decimal("1e999999"), ValueError, "not a value"),
        ("1", Decimal("sNaN"), ValueError, "not a value"),
        ("1::real", 1e300, ValueError, "out of range"),
        ("1::float8", 1, TypeError, "key type double precision"),
        ("'1'::text", 1, TypeError, "key type text"),
        ("'1'::text", b"1", TypeError, "key type text"),
        ("'1'::text", "\ud800", UnicodeEncodeError, "surrogates"),
        ("'1'::bytea", "1", TypeError, "key type bytea"),
        (f"'{ID}'::uuid", ID[:-1], ValueError, "32 hex digits"),
        ("current_date", datetime(2024, 1, 1), TypeError, "key type date"),
        ("current_date", "2023-02-29", ValueError, "write it as"),
        ("current_date", "01/02/2024", ValueError, "write it as"),
        ("now()", datetime(2024, 1, 1), TypeError, "key type timestamptz"),
        ("now()", "2024-01-01 00:00", ValueError, "with a zone"),
        ("localtimestamp", datetime(2024, 1, 1, tzinfo=INDIA), TypeError, "key type timestamp"),
        ("localtimestamp", "2024-01-01 00:00:00.0000006", ValueError, "write it as"),
        ("localtime", time(1), TypeError, "cannot encode .* time: build the filter from key::text"),
        ("ARRAY[1]", (1,), TypeError, r"cannot encode .* numeric\[\]"),
        ("(1, 2)", (1,), TypeError, r"key type \(numeric, numeric\)"),
        ("(1, 2)", (1, b""), TypeError, "b'' does not match the key type numeric"),
    ],
)
def test_wrong_key_raises(value_of, stored, key, error, message):
    f = value_of(f"SELECT bf_agg({stored})")
    with pytest.raises(error, match=message):
        assert key in f
    with pytest.raises(error, match=message):
        f.contains_many([key])


@pytest.mark.parametrize(
    "keys",
    [
        *(
            np.arange(-100, 100).astype(t)
            for t in ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i8"]
        ),
        np.arange(-20_000, 20_000),
        np.arange(2000)[::-3],
        np.frombuffer(b"-" + np.arange(50).tobytes(), np.int64, offset=1),
        np.arange(0),
        array.array("i", range(-5, 600)),
        (ctypes.c_int64 * 3)(1, 2, -3),
    ],
)
@pytest.mark.parametrize("hash_key", [None, b"secret"])
def test_integer_buffers(keys, hash_key):
    integers = [int(key) for key in keys]
    f = BloomFilter.build(integers[::2], hash_key=hash_key)
    assert list(f.contains_many(keys)) == [key in f for key in integers]
    assert BloomFilter.build(keys, hash_key=hash_key) == BloomFilter.build(
        integers, hash_key=hash_key
    )


def test_answers_for_an_array_select_from_it():
    keys = np.arange(10)
    answers = np.asarray(BloomFilter.build([3, 7], fpr=1e-9).contains_many(keys))
    assert keys[answers].tolist() == [3, 7]


def test_other_buffers_are_not_read_as_integers():
    assert BloomFilter.build([0.5]).contains_many(np.array([0.5])) == [True]
    for keys in (np.array([1.0]), np.ones((2, 2), int), np.array([1], "M8[D]"), "12", b"12"):
        with pytest.raises(TypeError):
            BloomFilter.build([1]).contains_many(keys)
    with pytest.raises(TypeError, match="key type text"):
        BloomFilter.build(["1"]).contains_many(np.arange(3))


def test_an_iterator_may_probe_and_fail():
    f = BloomFilter.build(range(0, 2000, 2), fpr=1e-9)
    assert f.contains_many(key for key in range(2000) if key in f) == [True] * 1000
    for use in (f.contains_many, BloomFilter.build):
        with pytest.raises(ZeroDivisionError):
            use(1 // key for key in range(-600, 1))
