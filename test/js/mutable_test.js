// MutableBloomFilter against bf_add_all.

import assert from "node:assert/strict";
import test from "node:test";

import { BloomFilter, MutableBloomFilter } from "pg-bloomfilter";

import { valueOf } from "./database.js";

const range = (start, end) => Array.from({ length: end - start }, (_, i) => start + i);

for (const kind of ["blocked", "classic", "counting", "cuckoo"]) {
  test(`the server's bytes: ${kind}`, async () => {
    for (const [capacity, first] of [
      [undefined, 0],
      [20_000, 3],
      [20_000, 9000],
      [1e6, 9000],
    ]) {
      const start = BloomFilter.build(range(0, first), { capacity, kind });
      const filter = start.mutable();
      const keys = [];
      for (const more of [[-1, -1, null], BigInt64Array.from(range(20_000, 29_000), BigInt)]) {
        keys.push(...more);
        const expected = await valueOf("SELECT bf_add_all($1, $2::bigint[])", start, keys);
        assert.deepEqual(filter.addMany(more).freeze().toBytes(), expected.toBytes());
      }
    }
  });

  test(`a key passes at once and for good: ${kind}`, () => {
    const filter = BloomFilter.build([], { capacity: 3000, kind }).mutable();
    const keys = range(0, 30_000).map((i) => `key ${i}`);
    for (const key of keys) assert.ok(filter.add(key).has(key));
    for (const filled of [filter, filter.freeze()]) {
      assert.ok(filled.hasMany(keys).every(Boolean));
      assert.ok(filled.hasMany(keys.map((key) => `no ${key}`)).filter(Boolean).length < 375);
    }
  });
}

test("each form of hasMany gets the answers of single probes", () => {
  const filter = BloomFilter.build(range(0, 1000)).mutable().addMany(range(-700, 0));
  const keys = range(-900, 2000);
  const expected = keys.map((key) => filter.has(key));
  for (const form of [keys, BigInt64Array.from(keys, BigInt), new Set(keys)]) {
    assert.deepEqual(filter.hasMany(form), expected);
  }
});

test("small builds share an instance, also when they fail", () => {
  const first = BloomFilter.build(["first"]);
  for (let i = 0; i < 300; i++) {
    assert.throws(() => BloomFilter.build([i, "text"]), RangeError);
    const keys = range(i, 30 * i);
    assert.deepEqual(BloomFilter.build(keys).toBytes(), BloomFilter.build(new Set(keys)).toBytes());
  }
  assert.ok(BloomFilter.build([1], { capacity: 2e7, kind: "cuckoo" }).has(1) && first.has("first"));
});

test("a full filter keeps its keys", () => {
  const filter = BloomFilter.build([], { capacity: 100, onFull: "error" }).mutable();
  const added = [];
  assert.throws(() => range(0, 9000).forEach((key) => filter.add(key) && added.push(key)), /full/);
  assert.ok(added.length >= 100 && filter.freeze().hasMany(added).every(Boolean));
});

test("rows, hash keys and refusals", async () => {
  const filter = new MutableBloomFilter(await valueOf("SELECT bf_create(hash_key => 'secret')"));
  assert.equal(filter.has([1, "a"]), false);
  filter.add([1, "a"]);
  assert.throws(() => filter.add(3), /does not match/);
  assert.throws(() => filter.addMany("abc"), /give \[key\]/);
  const expected = await valueOf("SELECT bf_agg((1, 'a'::text), bf_create(hash_key => 'secret'))");
  assert.deepEqual(filter.freeze().toBytes(), expected.toBytes());
  assert.throws(() => BloomFilter.build([1], { kind: "fuse" }).mutable(), /built once/);
  const hex = Buffer.from(expected.toBytes()).toString("hex");
  assert.throws(() => expected.union(hex), /not "424c4d46.{7}\.\.\.$/);
  assert.throws(() => expected.union(filter), /give its freeze\(\)/);
  await assert.rejects(valueOf("SELECT $1::bloomfilter", filter), /give its freeze\(\)/);
  assert.throws(() => new MutableBloomFilter(expected.toBytes()), TypeError);
});

test("many small filters share an instance, which grows under them", () => {
  const empty = BloomFilter.build([], { capacity: 1000 });
  const parts = range(0, 6000).map((i) => empty.mutable().add(i));
  const all = parts.slice(0, 900).reduce((union, part) => union.union(part.freeze()), empty);
  assert.ok(parts.every((part, i) => part.has(i) && !part.has(i + 1) && part.freeze().has(i)));
  assert.deepEqual(all.toBytes(), BloomFilter.build(range(0, 900), { capacity: 1000 }).toBytes());
});

test("a filter that is too large to share an instance", () => {
  const old = BloomFilter.build([1], { capacity: 5e6 }).dense();
  const next = old.mutable().add(2).freeze();
  const patched = old.patch(old.diff(next));
  assert.ok(old.info().bytes > 5e6 && Buffer.from(patched.toBytes()).equals(next.toBytes()));
  assert.deepEqual(old.union(BloomFilter.build([3])).hasMany([1, 2, 3]), [true, false, true]);
});
