// examples/password-check, in headless Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import test, { after } from "node:test";

import { chromium } from "playwright-core";

import { psql, valueOf } from "./database.js";

const cwd = `${import.meta.dirname}/../../examples/password-check`;
const AWKWARD = "'; <b>é😀</b> ";

psql("-f", `${cwd}/setup.sql`);
await valueOf("INSERT INTO blocked_passwords VALUES ($1) RETURNING 1", AWKWARD);
execFileSync("npm", ["run", "--silent", "prestart"], { cwd });
const server = spawn("node", ["server.js"], {
  cwd,
  env: { ...process.env, PORT: "0" },
  stdio: ["ignore", "pipe", "inherit"],
});
after(() => server.kill());
const [url] = String(await once(server.stdout, "data")).match(/http\S+/);

const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, chromiumSandbox: process.getuid() !== 0 });
after(() => browser.close());

async function verdictOf(page, password) {
  await page.fill("#password", password);
  await page.click("button");
  const settled = "#verdict:not([data-state=waiting], [data-state=empty])";
  return page.getAttribute(settled, "data-state");
}

test("only what passes the filter reaches the server", async () => {
  const filter = Buffer.from(await (await fetch(`${url}blocklist.bin`)).arrayBuffer());
  const firstGuess = (passes) =>
    valueOf(
      `SELECT min(guess) FROM generate_series(1, 50000) AS i, concat('guess ', i) AS guess
       WHERE bf_contains($1, guess) = $2`,
      filter,
      passes,
    );
  const [absent, falsePositive] = [await firstGuess(false), await firstGuess(true)];

  const page = await browser.newPage();
  const sent = [];
  page.on("request", (request) => request.method() === "POST" && sent.push(request.postData()));
  await page.goto(url);
  assert.equal(await verdictOf(page, absent), "allowed");
  assert.match(await page.textContent("#verdict"), /was not sent/);
  assert.equal(await verdictOf(page, "contraseña7"), "blocked");
  assert.equal(await verdictOf(page, falsePositive), "allowed");
  assert.match(await page.textContent("#verdict"), /was sent/);
  assert.equal(await verdictOf(page, AWKWARD), "blocked");
  assert.deepEqual(sent, ["contraseña7", falsePositive, AWKWARD]);
  assert.match(await page.textContent("#summary"), /^A fuse filter of/);

  await page.route("**/confirm", (route) => route.abort());
  assert.equal(await verdictOf(page, "dragon"), "unknown");
});

test("typing sends nothing, even through blocked prefixes", async () => {
  const page = await browser.newPage();
  await page.goto(url);
  await page.waitForSelector("#verdict[data-state=empty]", { state: "attached" });
  const requests = [];
  page.on("request", (request) => requests.push([request.url(), request.postData()]));

  await page.locator("#password").pressSequentially("dragon2024 and more");
  assert.equal(await page.textContent("#verdict"), "");
  await page.keyboard.press("Enter");
  assert.match(await page.textContent("#verdict[data-state=allowed]"), /was not sent/);

  // A verdict goes when its password does.
  await page.keyboard.press("Backspace");
  assert.equal(await page.textContent("#verdict"), "");

  // Any earlier request would be listed before this one.
  assert.equal(await verdictOf(page, "dragon7"), "blocked");
  assert.deepEqual(requests, [[`${url}confirm`, "dragon7"]]);
});

test("a damaged download allows nothing", async () => {
  const page = await browser.newPage();
  await page.route("**/blocklist.bin", async (route) => {
    await route.fulfill({ body: (await (await route.fetch()).body()).subarray(0, -1) });
  });
  await page.goto(url);
  assert.match(await page.textContent("#verdict[data-state=unknown]"), /cut short/);
  assert.ok(await page.isDisabled("#password"));
});

test("the server refuses what is no password", async () => {
  const confirm = (body) => fetch(`${url}confirm`, { method: "POST", body });
  assert.equal((await confirm("x".repeat(2000))).status, 413);
  assert.deepEqual(await (await confirm("a\0")).json(), { blocked: false });
  assert.equal((await fetch(`${url}server.js`)).status, 404);
});
