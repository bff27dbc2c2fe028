// Union, overlap and patches give the server's bytes and numbers, also for Parquet's key types.

import assert from "node:assert/strict";
import test from "node:test";

import { BloomFilter, InvalidFilterError } from "pg-bloomfilter";

import { valueOf } from "./database.js";

const range = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);

/** Empty, sparse, dense, of another shape, and grown. */
function filters(kind) {
  return [
    [[], undefined],
    [range(0, 30), 20_000],
    [range(20, 60), 20_000],
    [range(0, 9000), 20_000],
    [range(6000, 15_000), 20_000],
    [range(0, 5000), undefined],
    [range(0, 5000), 100],
  ].map(([keys, capacity]) => BloomFilter.build(keys, { capacity, kind }));
}

function comparable(result) {
  if (result instanceof BloomFilter) return comparable(result.toBytes());
  if (result instanceof Uint8Array) return Buffer.from(result).toString("hex");
  return result?.toPrecision(9);
}

for (const kind of ["blocked", "classic", "counting", "cuckoo", "fuse"]) {
  test(`the same result, or both refuse: ${kind}`, async () => {
    const all = filters(kind);
    for (const [a, b] of all.flatMap((a) => all.map((b) => [a, b]))) {
      for (const name of ["union", "overlap", "jaccard", "diff"]) {
        const expected = await valueOf(`SELECT bf_${name}($1, $2)`, a, b).catch((error) => error);
        if (expected instanceof Error) assert.throws(() => a[name](b), /cannot/);
        else assert.equal(comparable(a[name](b)), comparable(expected));
      }
      assert.equal(comparable(a.patch(a.diff(b))), comparable(b));
    }
  });
}

test("known answers and refusals", async () => {
  const [, few, others, many, more] = filters("blocked");
  assert.deepEqual([few.overlap(others), few.jaccard(others)], [10, 10 / 60]);
  assert.equal(comparable(few.dense()), comparable(await valueOf("SELECT bf_dense($1)", few)));
  const intersection = await valueOf("SELECT bf_intersect($1, $2)", many, more);
  assert.equal(intersection.info().cardinality, null);

  assert.throws(() => many.union(more, 1e-9), /above max_fpr/);
  assert.throws(() => many.union(more, 0), /not 0/);
  assert.throws(() => many.union(BloomFilter.build(["a"])), /numeric and text/);
  assert.throws(() => many.union(more.toBytes()), TypeError);
  const patch = many.diff(more);
  assert.equal(comparable(many.patch(patch.buffer)), comparable(more));
  assert.throws(() => more.patch(patch), /another value/);
  assert.throws(() => many.patch(patch.subarray(0, -1)), InvalidFilterError);
  assert.throws(() => many.patch("\\x00"), TypeError);
});

test("a Parquet column's filter", async () => {
  for (const [types, type, key, uncertain] of [
    ["'integer'", "integer", -7, 1.5],
    ["'numeric(30,2)', 'FIXED_LEN_BYTE_ARRAY(13)'", "numeric", "-12345678901234567890.12", "0.001"],
    ["'timestamptz(9)'", "timestamptz", "2024-02-29 12:00:00.000001+02", "infinity"],
  ]) {
    const empty = await valueOf(`SELECT bf_for_parquet(bf_create(), ${types})`);
    const expected = await valueOf(`SELECT bf_add($1, $2::${type})`, empty, key);
    assert.ok(expected.has(key));
    assert.equal(comparable(empty.mutable().add(key).freeze()), comparable(expected));
    assert.throws(() => expected.has(uncertain), /cannot answer/);
  }
});
