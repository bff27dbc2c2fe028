// Races the JavaScript client. The script `run` says what this prints.

import assert from "node:assert";

import filters from "bloom-filters";
import { BloomFilter as SmallRival } from "bloomfilter";
import { BloomFilter } from "pg-bloomfilter";

const rounds = Number(process.argv[2]);
const KEYS = 1_000_000;

// bloom-filters takes microseconds a key, so it gets a smaller filter and fewer probes.
const FEW_KEYS = 10_000;

/** As bench/harness.py does: a first round warms up, and the order alternates. */
function report(work, against, jobs, count = 1) {
  const seconds = [[], []];
  for (let turn = 0; turn <= rounds; turn++) {
    for (const index of turn % 2 === 0 ? [0, 1] : [1, 0]) {
      const start = performance.now();
      jobs[index]();
      seconds[index].push((performance.now() - start) / 1000 / count);
    }
  }
  console.log(JSON.stringify([work, against, ...seconds.map((times) => times.slice(1))]));
}

/** Half of the probes are members. JSON makes the strings flat, as they are when read from input. */
function makeKeys(count, makeKey) {
  const spread = (_, i) => makeKey(Math.imul(i, 0x9e3779b1) >>> 0);
  const keys = JSON.parse(JSON.stringify(Array.from({ length: 2 * count }, spread)));
  const members = keys.filter((key, i) => Math.imul(i, i * 0x85ebca6b) >>> 31 === 0);
  return { members, probes: keys.slice(0, count) };
}

function raceProbes(label, makeKey) {
  let { members, probes } = makeKeys(KEYS, makeKey);
  let passed = 0;
  let ours = BloomFilter.build(members);
  const probeOurs = () => {
    for (const key of probes) if (ours.has(key)) passed++;
  };

  const small = SmallRival.withTargetError(members.length, 0.01);
  for (const key of members) small.add(key);
  const probeSmall = () => {
    for (const key of probes) if (small.test(key)) passed++;
  };
  report(`\`has\`, a million ${label}`, "npm `bloomfilter`", [probeOurs, probeSmall], KEYS);

  ({ members, probes } = makeKeys(FEW_KEYS, makeKey));
  ours = BloomFilter.build(members);
  const large = filters.BloomFilter.from(members.map(String), 0.01);
  const probeLarge = () => {
    for (const key of probes) if (large.has(String(key))) passed++;
  };
  report(`\`has\`, 10,000 ${label}`, "npm `bloom-filters`", [probeOurs, probeLarge], FEW_KEYS);
  assert.ok(passed > 0);
}

raceProbes("short words", (n) => n.toString(36));
raceProbes("e-mail addresses", (n) => `user${n}@example.com`);
raceProbes("URLs", (n) => `https://www.example.com/catalogue/items/${n}/reviews?order=newest`);
raceProbes("accented words", (n) => `señor${n.toString(36)}`);
raceProbes("integers", (n) => n);

const { members: added } = makeKeys(KEYS, (n) => `user${n}@example.com`);
function addEach(container) {
  for (const key of added) container.add(key);
}
report(
  "`add`, a million e-mail addresses",
  "`Set.add`",
  [() => addEach(BloomFilter.build([], { capacity: KEYS }).mutable()), () => addEach(new Set())],
  added.length,
);

const value = BloomFilter.build([1], { capacity: 1e7 }).dense().toBytes();
report("loading a 13 MB filter", "copying it", [
  () => BloomFilter.fromBytes(value),
  () => value.slice(),
]);

const old = BloomFilter.fromBytes(value);
const next = old.mutable().addMany(added.keys().take(1000)).freeze();
const patch = old.diff(next);
for (const [work, job] of [
  ["making a patch of 1,000 keys for it", () => old.diff(next)],
  ["applying that patch", () => old.patch(patch)],
  ["uniting two such filters", () => old.union(next)],
  ["their overlap", () => old.overlap(next)],
]) {
  report(work, "loading one", [job, () => BloomFilter.fromBytes(value)]);
}
