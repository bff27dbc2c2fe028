"""bf_to_parquet and bf_from_parquet against the filters that Arrow writes."""

import io
import random
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

KEYS = {
    "bigint": (pa.int64(), lambda rng: rng.getrandbits(64) - 2**63),
    "text": (pa.string(), lambda rng: "é" * rng.randrange(40) + str(rng.random())),
    "bytea": (pa.binary(), lambda rng: rng.randbytes(rng.randrange(70))),
    "uuid": (pa.uuid(), lambda rng: UUID(bytes=rng.randbytes(16))),
}


def arrow_filter(column):
    """In a file of one column chunk, the filter lies between that and the footer."""
    file = io.BytesIO()
    options = {"key": {"ndv": len(column), "fpp": 0.01}}
    pq.write_table(
        pa.table({"key": column}), file, use_dictionary=False, bloom_filter_options=options
    )
    metadata = pq.read_metadata(file)
    chunk = metadata.row_group(0).column(0)
    start = chunk.data_page_offset + chunk.total_compressed_size
    return file.getvalue()[start : -metadata.serialized_size - 8]


@pytest.mark.parametrize("key_type", KEYS)
@pytest.mark.parametrize("count", [1, 1000, 100_000])
def test_same_bytes_and_every_key(value_of, key_type, count):
    arrow_type, make_key = KEYS[key_type]
    rng = random.Random(count)
    keys = [make_key(rng) for _ in range(count)]
    theirs = arrow_filter(pa.array([getattr(key, "bytes", key) for key in keys], arrow_type))

    f = value_of("SELECT bf_from_parquet(%s, %s)", theirs, key_type)
    assert value_of(f"SELECT true = ALL (bf_contains_each(%s, %s::{key_type}[]))", f, keys)
    assert all(f.contains_many(keys))

    ours = value_of(
        f"SELECT bf_to_parquet(bf_agg(key, bf_create(bits => %s))) "
        f"FROM unnest(%s::{key_type}[]) AS key",
        f.info().bits,
        keys,
    )
    assert ours == theirs
