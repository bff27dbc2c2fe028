// Client and server give the same answers and build the same bytes.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";

import { BloomFilter } from "pg-bloomfilter";

import { client, rowsOf, valueOf } from "./database.js";

const shared = (name) => readFileSync(new URL(`../clients/${name}`, import.meta.url), "utf8");
const { kinds, keySets } = JSON.parse(shared("cases.json"));
await client.query(shared("keys.sql"));

async function fetchKeys(name, limit = 100_000) {
  const [[keyType, sql, fields]] = await rowsOf(
    "SELECT key_type, key, fields FROM key_sets WHERE name = $1",
    name,
  );
  const source = `(SELECT * FROM ${name} ORDER BY n LIMIT ${limit}) AS s`;
  const columns = keyType.startsWith("timestamp") ? "key::text" : fields;
  const rows = await rowsOf(`SELECT ${columns} FROM ${source}`);
  assert.equal(rows.length, name === "booleans" ? 2 : limit);
  const keys = rows.map((row) => (row.length > 1 ? row : row[0]));
  const aggregate = (settings, condition = "true") =>
    `(SELECT bf_agg(${sql}, bf_create(${settings})) FROM ${source} WHERE n % 2 = 0 AND ${condition})`;
  return { keyType, sql, source, keys, members: keys.filter((_, i) => i % 2 === 1), aggregate };
}

/** Names the first difference: assert's own diff of 100,000 items would take minutes. */
function assertSame(actual, expected) {
  assert.equal(actual.length, expected.length);
  const at = expected.findIndex((item, i) => actual[i] !== item);
  assert.equal(at, -1, `item ${at} is ${actual[at]}, not ${expected[at]}`);
}

async function assertAgreement({ sql, source, keys }, filter) {
  const answers = await valueOf(
    `SELECT json_agg($1::bloomfilter @> ${sql}) FROM ${source}`,
    filter,
  );
  assert.ok(answers.every((passes, i) => passes || i % 2 === 0));
  assert.ok(answers.filter(Boolean).length < 0.55 * keys.length);
  assertSame(filter.hasMany(keys), answers);
  assertSame(
    keys.map((key) => filter.has(key)),
    answers,
  );

  const expected = await valueOf("SELECT to_json(bf_info($1))", filter);
  const info = Object.entries(filter.info()).map(([name, value]) => [
    name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    value,
  ]);
  assert.deepEqual(Object.fromEntries(info), expected);
}

function assertBuilds({ members, keyType }, settings, filter) {
  assertSame(BloomFilter.build(members, { keyType, ...settings }).toBytes(), filter.toBytes());
}

for (const name of keySets) {
  test(`answers, bytes and shards: ${name}`, async (t) => {
    const keySet = await fetchKeys(name);
    for (const kind of kinds) {
      await t.test(kind, async () => {
        const filter = await valueOf(`SELECT ${keySet.aggregate("kind => $1")}`, kind);
        await assertAgreement(keySet, filter);
        assertBuilds(keySet, { kind }, filter);
      });
    }
    assertSame(
      keySet.keys.map((key) => BloomFilter.shard(key, 1000, keySet.keyType)),
      await valueOf(`SELECT json_agg(bf_shard(${keySet.sql}, 1000)) FROM ${keySet.source}`),
    );
  });
}

test("the key type comes from the first key", async () => {
  for (const name of ["integers", "texts", "byteas", "booleans"]) {
    const keySet = await fetchKeys(name, 100);
    assertBuilds(keySet, { keyType: undefined }, await valueOf(`SELECT ${keySet.aggregate("")}`));
  }
});

for (const kind of kinds) {
  test(`hash key: ${kind}`, async () => {
    const hashKey = Uint8Array.from({ length: 100 }, (_, i) => i);
    for (const name of ["integers", "texts", "tuples"]) {
      const keySet = await fetchKeys(name, 2000);
      const query = `SELECT ${keySet.aggregate("kind => $1, hash_key => $2")}`;
      const filter = await valueOf(query, kind, hashKey);
      await assertAgreement(keySet, filter);
      assertBuilds(keySet, { kind, hashKey }, filter);
    }
  });

  test(`layers and settings: ${kind}`, async () => {
    const keySet = await fetchKeys("bigints");
    const integers = { ...keySet, keys: BigInt64Array.from(keySet.keys) };
    const few = keySet.aggregate("kind => $1", "n < 9000");
    const many = keySet.aggregate("kind => $1, fpr => 1e-6", "n >= 9000");
    const layered = await valueOf(`SELECT bf_union(${few}, ${many}, max_fpr => 0.02)`, kind);
    assert.equal(layered.info().layers, 2);
    await assertAgreement({ ...keySet, keys: [...integers.keys] }, layered);
    assertSame(layered.hasMany(integers.keys), layered.hasMany(keySet.keys));

    assertBuilds(
      { members: BigInt64Array.from(keySet.members).reverse() },
      { kind, capacity: 6e4, fpr: 1e-9, onFull: "error" },
      await valueOf(`SELECT ${keySet.aggregate("6e4, 1e-9, $1, 'error'")}`, kind),
    );
  });
}

test("an exact shape, and growth", async () => {
  const keySet = await fetchKeys("integers");
  const exact = await valueOf(`SELECT ${keySet.aggregate("bits => 2 ^ 20, hashes => 16")}`);
  assertBuilds(keySet, { bits: 2 ** 20, hashes: 16 }, exact);
  const grown = BloomFilter.build(keySet.members, { capacity: 100 });
  assert.ok(grown.info().layers > 1);
  await assertAgreement(keySet, grown);
});
