// The archive of `npm pack` installs away from the checkout, with its types, and probes a filter.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "node:test";

import { valueOf } from "./database.js";

test("npm pack", async (t) => {
  const cwd = mkdtempSync(join(tmpdir(), "bloomfilter-"));
  t.after(() => rmSync(cwd, { recursive: true }));
  const run = (program, ...options) => execFileSync(program, options, { cwd, encoding: "utf8" });

  const archive = run("npm", "pack", "--silent", join(import.meta.dirname, "../../clients/js"));
  writeFileSync(join(cwd, "package.json"), "{}");
  run("npm", "install", "--prefer-offline", "--no-audit", archive.trim());
  writeFileSync(
    join(cwd, "probe.mts"),
    `import { BloomFilter } from "pg-bloomfilter";
     const answers: boolean[] = BloomFilter.fromBytes(
       ${JSON.stringify(await valueOf("SELECT bf_agg(7, bf_create(hash_key => 'k'))::text"))},
     ).hasMany([7, 8n]);
     console.log(answers.join());`,
  );
  run("tsc", "--strict", "--module", "nodenext", "probe.mts");
  assert.equal(run("node", "probe.mjs"), "true,false\n");
});
