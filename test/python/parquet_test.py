"""Parquet's filters, in and out, against the files that Arrow and DuckDB write."""

import random
import struct
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EPOCH = datetime(1970, 1, 1)


def signed(bits):
    return lambda rng: rng.getrandbits(bits) - 2 ** (bits - 1)


def unsigned(bits):
    return lambda rng: rng.getrandbits(bits)


def decimals(precision, scale):
    def make(rng):
        digits = rng.randrange(10 ** rng.randint(1, precision)) * rng.choice([1, -1])
        return Decimal(f"{digits}e-{scale}")

    return make


def moments(step, zone=None):
    """Within 200 years of 1970, which nanoseconds can hold."""
    most = 200 * 365 * 86400 * 10**6 // step
    epoch = EPOCH.replace(tzinfo=zone)
    return lambda rng: epoch + timedelta(microseconds=step * rng.randint(-most, most))


def times(step):
    return lambda rng: moments(step)(rng).time()


def real(rng):
    return struct.unpack("f", struct.pack("f", rng.gauss(0, 1e6)))[0]


# The SQL type, Arrow's type, and a maker of keys.
COLUMNS = [
    ("smallint", pa.int8(), signed(8)),
    ("smallint", pa.int16(), signed(16)),
    ("integer", pa.int32(), signed(32)),
    ("bigint", pa.int64(), signed(64)),
    ("integer", pa.uint16(), unsigned(16)),
    ("bigint", pa.uint32(), unsigned(32)),
    ("numeric(20)", pa.uint64(), unsigned(64)),
    ("numeric(4,1)", pa.decimal128(4, 1), decimals(4, 1)),
    ("numeric(9,2)", pa.decimal128(9, 2), decimals(9, 2)),
    ("numeric(18,2)", pa.decimal128(18, 2), decimals(18, 2)),
    ("numeric(25,0)", pa.decimal128(25, 0), decimals(25, 0)),
    ("numeric(38,20)", pa.decimal128(38, 20), decimals(38, 20)),
    ("numeric(76,30)", pa.decimal256(76, 30), decimals(76, 30)),
    ("real", pa.float32(), real),
    ("double precision", pa.float64(), lambda rng: rng.gauss(0, 1e6)),
    ("date", pa.date32(), lambda rng: date.fromordinal(rng.randint(1, date.max.toordinal()))),
    ("time(3)", pa.time32("ms"), times(1000)),
    ("time(6)", pa.time64("us"), times(1)),
    ("time(9)", pa.time64("ns"), times(1)),
    ("timestamp(3)", pa.timestamp("ms"), moments(1000)),
    ("timestamp(6)", pa.timestamp("us"), moments(1)),
    ("timestamp(9)", pa.timestamp("ns"), moments(1)),
    ("timestamptz(6)", pa.timestamp("us", "UTC"), moments(1, UTC)),
    ("text", pa.string(), lambda rng: "é" * rng.randrange(40) + str(rng.random())),
    ("bytea", pa.binary(), lambda rng: rng.randbytes(rng.randrange(70))),
    ("uuid", pa.uuid(), lambda rng: UUID(bytes=rng.randbytes(16))),
]


@pytest.fixture(scope="module")
def duck():
    with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as duck:
        yield duck


def write_with_arrow(duck, table, path, **options):
    filters = {"key": {"ndv": len(table), "fpp": 0.01}}
    pq.write_table(table, path, bloom_filter_options=filters, **options)


def write_with_arrow_for_spark(duck, table, path):
    write_with_arrow(
        duck, table, path, store_decimal_as_integer=True, use_deprecated_int96_timestamps=True
    )


def write_with_duckdb(duck, table, path):
    """DuckDB writes a filter only for a column that has a dictionary."""
    duck.register("source", table)
    duck.execute(
        "COPY source TO $path (FORMAT parquet, DICTIONARY_SIZE_LIMIT 100000)", {"path": path}
    )


def read_filter(duck, path):
    """The filter's bytes, what follows them in the file, and the column's physical type."""
    offset, length, physical, size = duck.execute(
        "SELECT bloom_filter_offset, bloom_filter_length, m.type, type_length "
        "FROM parquet_metadata($path) AS m JOIN parquet_schema($path) ON name = path_in_schema",
        {"path": path},
    ).fetchone()
    with open(path, "rb") as file:
        rest = file.read()[offset:]
    if physical == "FIXED_LEN_BYTE_ARRAY":
        physical += f"({size})"
    return rest[:length], rest[length:], physical


def cases():
    for key_type, arrow_type, make_key in COLUMNS:
        writers = [write_with_arrow]
        if key_type.startswith(("numeric", "timestamp")):
            writers.append(write_with_arrow_for_spark)
        # DuckDB writes no filter for wide decimals, and only microseconds as a TIME.
        if getattr(arrow_type, "precision", 0) <= 18 and key_type not in ("time(3)", "time(9)"):
            writers.append(write_with_duckdb)
        for write in writers:
            name = f"{arrow_type}-{write.__name__}"
            yield pytest.param(key_type, arrow_type, make_key, write, id=name)


@pytest.mark.parametrize("key_type, arrow_type, make_key, write", cases())
def test_every_key_and_same_bytes(value_of, duck, tmp_path, key_type, arrow_type, make_key, write):
    rng = random.Random(key_type)
    keys = [make_key(rng) for _ in range(2000)]
    path = str(tmp_path / "keys.parquet")
    column = pa.array([getattr(key, "bytes", key) for key in keys * 3], arrow_type)
    write(duck, pa.table({"key": column}), path)
    theirs, footer, physical = read_filter(duck, path)
    array = f"%s::{key_type.replace('(9)', '')}[]"

    f = value_of("SELECT bf_from_parquet(%s, %s, %s)", theirs + footer, key_type, physical)
    assert value_of(f"SELECT true = ALL (bf_contains_each(%s, {array}))", f, keys)
    if not isinstance(keys[0], time):
        others = [make_key(rng) for _ in range(2000)]
        answers = value_of(f"SELECT bf_contains_each(%s, {array})", f, others)
        assert f.contains_many(keys + others) == [True] * len(keys) + answers
        assert (
            len({key for key, passes in zip(others, answers, strict=True) if passes} - set(keys))
            < 100
        )

    ours = value_of(
        "SELECT bf_to_parquet(bf_agg(key, bf_for_parquet(bf_create(bits => %s), %s, %s))) "
        f"FROM unnest({array}) AS key",
        f.info().bits,
        key_type,
        physical,
        keys,
    )
    assert ours == theirs


def test_own_bigint_keys_need_no_column_type(value_of, duck, tmp_path):
    path = str(tmp_path / "keys.parquet")
    write_with_arrow(duck, pa.table({"key": range(100_000)}), path)
    theirs, _, _ = read_filter(duck, path)
    bits = value_of("SELECT bf_from_parquet(%s, 'bigint')", theirs).info().bits
    query = (
        "SELECT bf_to_parquet(bf_agg(i, bf_create(bits => %s))) FROM generate_series(0, 99999) i"
    )
    assert value_of(query, bits) == theirs


@pytest.mark.parametrize("write", [write_with_arrow, write_with_duckdb])
@pytest.mark.parametrize("key_type, arrow_type", [("real", "float32"), ("float8", "float64")])
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_either_zero_finds_the_other(value_of, duck, tmp_path, write, key_type, arrow_type, zero):
    path = str(tmp_path / "keys.parquet")
    write(duck, pa.table({"key": pa.array([zero, 1.0] * 100, arrow_type)}), path)
    f = value_of("SELECT bf_from_parquet(%s, %s)", read_filter(duck, path)[0], key_type)
    assert f.contains_many([0.0, -0.0, 1.0, 2.0]) == [True, True, True, False]


@pytest.mark.parametrize(
    "types, key, problem",
    [
        ("'bigint'", Decimal("1.00"), "may be a DECIMAL"),
        ("'bigint'", 2**63, "may be unsigned"),
        ("'numeric(9,2)', 'INT32'", "1.005", "more decimal places"),
        ("'timestamp(3)'", EPOCH + timedelta(microseconds=1), "more decimal places"),
        ("'float8'", float("nan"), "NaN"),
        ("'date'", "infinity", "infinity"),
    ],
)
def test_client_refuses_an_uncertain_key(value_of, types, key, problem):
    f = value_of(f"SELECT bf_for_parquet(bf_create(), {types})")
    with pytest.raises(ValueError, match=problem):
        f.contains_many([key])
