// What is JavaScript's own: its values, its errors and the module's memory. The C code that both
// clients share is tested further in test/python.

import assert from "node:assert/strict";
import test from "node:test";

import pg from "pg";
import { BloomFilter, InvalidFilterError, registerType } from "pg-bloomfilter";

import { psql, rowsOf, valueOf } from "./database.js";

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

test("white space may fall anywhere", () => {
  for (let width = 1; width <= 81; width++) {
    const folded = `\\x${hex(value)}`.replace(new RegExp(`.{${width}}`, "g"), "$&\r\n\t");
    assert.deepEqual(BloomFilter.fromBytes(folded).toBytes(), value);
  }
});

test("other forms are named", () => {
  const text = psql("-At", "-c", QUERY).toString();
  for (const [data, message] of [
    [Buffer.from(`\ufeff${text}`, "utf16le"), /UTF-16/],
    [psql("-P", "format=wrapped", "-P", "columns=80", "-c", QUERY), /wrapped format/],
    [`${text.slice(0, 100)}{${text.slice(101)}`, /end at "\{" after 49 bytes/],
    [Buffer.from(value).toString("base64"), /base64/],
    ["\n", /empty/],
  ]) {
    assert.throws(() => BloomFilter.fromBytes(data), { name: "InvalidFilterError", message });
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
    ["timestamp '2024-02-29 23:00'", "2024-02-29T23:00"],
    ["timestamptz '2024-02-29 23:00Z'", new Date("2024-02-29T23:00Z").toISOString()],
    ["(1, (NULL::date, 'a'::text))", [1n, [null, "a"]]],
  ]) {
    const filter = await valueOf(`SELECT bf_agg(${literal}, NULL, 1e-9)`);
    for (const key of spellings) assert.ok(filter.has(key), `${literal} as ${key}`);
  }
});

test("text is one key at each length where its way into the module changes", async () => {
  const units = ["\x7f", "\x80", "\u07ff", "\u0800", "\ud7ff", "\ud800", "\uffff", "😀"];
  const lengths = [2, 32, 33, 1365, 1366];
  const keys = units.flatMap((unit) => lengths.map((n) => `ñ${unit.repeat(n)}`.slice(0, n)));
  const filter = await valueOf("SELECT bf_agg(key, NULL, 1e-9) FROM unnest($1::text[]) key", keys);
  assert.ok(keys.every((key) => filter.has(key)));
  assert.deepEqual(BloomFilter.build(keys, { fpr: 1e-9 }).toBytes(), filter.toBytes());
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
    ["current_date", new Date(2024, 1, 29, 12), "RangeError", /not the local midnight/],
    ["current_date", new Date(NaN), "RangeError", /Invalid Date is not/],
    ["'1'::text", new Date(), "TypeError", /key type text/],
    ["now()", 1700000000000, "TypeError", /key type timestamptz/],
    ["(1, 2)", [1], "TypeError", /an array of 1 does not match/],
  ]) {
    const filter = await valueOf(`SELECT bf_agg(${stored})`);
    assert.throws(() => filter.has(key), { name, message });
    assert.throws(() => filter.hasMany([key]), { name, message });
  }
});

test("a Date that may not be the value it was fetched from throws", async (t) => {
  const zone = process.env.TZ;
  t.after(() => (process.env.TZ = zone));
  process.env.TZ = "Pacific/Apia";
  for (const literal of [
    "timestamptz '2024-02-29 12:00:00.000001Z'",
    "timestamp '2024-02-29 12:00:00.000001'",
    "timestamp '2011-12-30 12:00'",
    "date '2011-12-30'",
    "date '0001-02-29 BC'",
  ]) {
    const [[filter, date, text]] = await rowsOf(
      `SELECT bf_agg(${literal}), ${literal}, (${literal})::text`,
    );
    const { keyType } = filter.info();
    assert.throws(() => filter.has(date), /give text/);
    assert.throws(() => BloomFilter.build([date]), /give text/);
    assert.throws(() => BloomFilter.shard(date, 10, keyType), /give text/);
    assert.ok(filter.has(text));
  }
});

test("a shard needs the key type, since a bigint is fetched as a string", async () => {
  const [[key, shard]] = await rowsOf("SELECT 42::bigint, bf_shard(42::bigint, 1000)");
  assert.throws(() => BloomFilter.shard(key, 1000), /keyType must be/);
  assert.equal(BloomFilter.shard(key, 1000, "bigint"), shard);
});

test("an iterator may refill the key that it gave", async () => {
  for (const [sql, keyType, key, fill] of [
    ["int4send(i)", "bytea", Buffer.alloc(4), (buffer, i) => buffer.writeInt32BE(i)],
    ["(7, i)", "(int, int)", [7, 0], (row, i) => (row[1] = i)],
    ["date '1999-12-31' + i", "date", new Date(2000, 0), (date, i) => date.setFullYear(2000, 0, i)],
  ]) {
    function* keys(count) {
      for (let i = 1; i <= count; i++) {
        fill(key, i);
        yield key;
      }
    }
    const filter = await valueOf(`SELECT bf_agg(${sql}, NULL, 1e-9) FROM generate_series(1, 3) i`);
    assert.deepEqual(filter.hasMany(keys(4)), [true, true, true, false]);
    const built = BloomFilter.build(keys(3), { keyType, fpr: 1e-9 });
    assert.deepEqual(built.toBytes(), filter.toBytes());
  }
});

test("several filters are one parameter as an array of their bytes", async () => {
  const parts = [[1], [2]].map((keys) => BloomFilter.build(keys).toBytes());
  const united = await valueOf("SELECT bf_union_agg(f) FROM unnest($1::bloomfilter[]) f", parts);
  assert.deepEqual(united.hasMany([1, 2]), [true, true]);
});

test("bad arguments throw", () => {
  for (const [settings, message] of [
    [null, /settings must be an object/],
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
  assert.throws(() => BloomFilter.shard(1, 1.5, "int"), /not 1.5/);
  assert.throws(() => BloomFilter.shard(1, 2, "money"), /"money" is not recognized/);
});

test("null is skipped, and no keys give the empty filter", async () => {
  const built = (keys) => hex(BloomFilter.build(keys).toBytes());
  assert.equal(built([null, 1, null]), hex(await valueOf("SELECT bf_agg(1)::bytea")));
  assert.equal(built(new Set()), hex(await valueOf("SELECT bf_create()::bytea")));
  assert.deepEqual(BloomFilter.build([]).hasMany([1, "a"]), [false, false]);
});

test("no keys keep the settings", async () => {
  const hashKey = Uint8Array.of(7);
  const settings = { capacity: 1000, fpr: 1e-6, kind: "cuckoo", keyType: "uuid", hashKey };
  assert.equal(
    hex(BloomFilter.build([null], settings).toBytes()),
    hex(await valueOf("SELECT bf_create(1000, 1e-6, 'cuckoo', NULL, 'uuid', '\\x07')::bytea")),
  );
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
