// What is JavaScript's own: its values, its errors and the module's memory. The C code that both
// clients share is tested further in test/python.

import assert from "node:assert/strict";
import test from "node:test";

import pg from "pg";
import { BloomFilter, InvalidFilterError, registerType } from "pg-bloomfilter";

import { psql, valueOf } from "./database.js";

const QUERY = "SELECT bf_agg(i) AS f FROM generate_series(1, 100) AS i";
const value = new Uint8Array(await valueOf(`SELECT f::bytea FROM (${QUERY}) AS s`));
const hex = (bytes) => Buffer.from(bytes).toString("hex");

test("forms of a value", () => {
  for (const data of [
    value.buffer,
    Buffer.concat([Buffer.alloc(3), value]).subarray(3),
    ` \\X${hex(value).toUpperCase()}\r\n`,
    psql("-c", QUERY),
    psql("-At", "-c", QUERY).toString(),
  ]) {
    assert.deepEqual(BloomFilter.fromBytes(data).toBytes(), value);
  }
});

test("damage is refused", () => {
  for (let at = 0; at < value.length; at++) {
    for (const data of [value.subarray(0, at), value.with(at, value[at] ^ 4)]) {
      assert.throws(() => BloomFilter.fromBytes(data), InvalidFilterError);
      assert.throws(() => BloomFilter.fromBytes(hex(data)), InvalidFilterError);
    }
  }
  assert.throws(() => BloomFilter.fromBytes(value.with(4, 9)), /format version 9.*upgrade/);
  assert.throws(() => BloomFilter.fromBytes("<p>$&"), /"<p>\$&" starts neither/);
  assert.throws(() => BloomFilter.fromBytes(null), TypeError);
});

test("equal values are one key", async () => {
  for (const [literal, ...spellings] of [
    ["-42", -42, -42n, "-42.0"],
    ["0", 0, -0],
    ["9007199254740991", Number.MAX_SAFE_INTEGER],
    ["9223372036854775808", 2n ** 63n],
    ["0.00000015", 1.5e-7],
    ["'NaN'::numeric", NaN],
    ["1e300::float8", 1e300],
    ["date '2018-11-04'", new Date(2018, 10, 4), "2018-11-04"],
    ["date '-infinity'", -Infinity],
    ["timestamp '2024-02-29 23:00'", new Date(2024, 1, 29, 23)],
    ["timestamptz '2024-02-29 23:00Z'", new Date("2024-02-29T23:00Z"), "2024-02-29T23:00:00.000Z"],
    ["(1, (NULL::date, 'a'::text))", [1n, [null, "a"]]],
  ]) {
    const filter = await valueOf(`SELECT bf_agg(${literal}, NULL, 1e-9)`);
    for (const key of spellings) assert.ok(filter.has(key), `${literal} as ${key}`);
  }
});

test("a wrong key throws", async () => {
  for (const [stored, key, name, message] of [
    ["1", 2 ** 53, "RangeError", /9007199254740992 is not a safe integer/],
    ["(1, 2)", [1, -1e30], "RangeError", /not a safe integer/],
    ["1", "one", "RangeError", /"one" is not a value of the key type numeric/],
    ["1", true, "TypeError", /true does not match the key type numeric/],
    ["1", null, "TypeError", /null is not a key/],
    ["1", undefined, "TypeError", /undefined does not match/],
    ["1", Object.create(null), "TypeError", /does not match/],
    ["1::real", 1n, "TypeError", /1n does not match the key type real/],
    ["'1'::text", 1, "TypeError", /key type text/],
    ["'1'::bytea", "1", "TypeError", /key type bytea/],
    ["current_date", new Date(2024, 1, 29, 12), "RangeError", /not a local midnight/],
    ["now()", new Date(NaN), "RangeError", /invalid Date/],
    ["now()", 1700000000000, "TypeError", /key type timestamptz/],
    ["(1, 2)", [1], "TypeError", /an array of 1 does not match/],
  ]) {
    const filter = await valueOf(`SELECT bf_agg(${stored})`);
    assert.throws(() => filter.has(key), { name, message });
    assert.throws(() => filter.hasMany([key]), { name, message });
  }
});

test("bad arguments throw", () => {
  for (const [settings, message] of [
    [1000, /settings must be an object/],
    [{ on_full: "grow" }, /"on_full" is not a setting/],
    [{ capacity: "10" }, /capacity must be of type number/],
    [{ hashKey: "secret" }, /Uint8Array, not string$/],
    [{ fpr: 5 }, /fpr must be .* not 5/],
    [{ kind: "round" }, /kind "round" is not recognized/],
  ]) {
    assert.throws(() => BloomFilter.build([1], settings), message);
  }
  assert.throws(() => BloomFilter.build("abc"), /give \[key\]/);
  assert.throws(() => BloomFilter.fromBytes(value).hasMany(7), /give \[key\]/);
  assert.throws(() => BloomFilter.shard(1, 1.5), /not 1.5/);
  assert.throws(() => BloomFilter.shard(1, 2, "money"), /"money" is not recognized/);
});

test("null is skipped, and no keys give the empty filter", async () => {
  const built = (keys) => hex(BloomFilter.build(keys).toBytes());
  assert.equal(built([null, 1, null]), hex(await valueOf("SELECT bf_agg(1)::bytea")));
  assert.equal(built(new Set()), hex(await valueOf("SELECT bf_create()::bytea")));
  assert.deepEqual(BloomFilter.build([]).hasMany([1, "a"]), [false, false]);
});

test("filters outlast the growth of memory, and an iterator may use them", () => {
  const words = Array.from({ length: 2000 }, (_, i) => `word ${i}`);
  const filters = [1e3, 1e6, 1e7].map((capacity) => BloomFilter.build(words, { capacity }));
  const megabyte = filters[1].toBytes();
  function* keys() {
    for (const [i, word] of words.entries()) {
      if (i % 50 === 0) filters.push(BloomFilter.fromBytes(megabyte));
      assert.deepEqual(filters[0].hasMany([word, word]), [true, true]);
      yield word;
    }
  }
  assert.deepEqual(filters[0].hasMany(keys()), Array(words.length).fill(true));
  assert.ok(filters.every((filter) => words.every((word) => filter.has(word))));
});

test("the parser can serve a pool", async () => {
  const pool = new pg.Pool();
  try {
    await assert.rejects(registerType(pool, pg.types, "'; --"), /invalid|unterminated|syntax/);
    await registerType(pool, pg.types, "public.bloomfilter");
    assert.deepEqual((await pool.query(QUERY)).rows[0].f.toBytes(), value);
  } finally {
    await pool.end();
  }
});
