// Serves the page and the blocklist's filter, and confirms the passwords that pass the filter.
// The PG* variables lead to the database. PORT is 8080 by default, and 0 picks a free one.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import pg from "pg";

const MAX_PASSWORD_BYTES = 1024;

const pool = new pg.Pool();
const exported = await pool.query(
  "SELECT bf_agg(password, bf_create(kind => 'fuse', fpr => 0.001))::bytea AS f FROM blocked_passwords",
);

const local = (path) => readFile(new URL(path, import.meta.url));
const files = new Map([
  ["/", ["text/html; charset=utf-8", await local("index.html")]],
  ["/page.js", ["text/javascript", await local("build/page.js")]],
  ["/blocklist.bin", ["application/octet-stream", exported.rows[0].f]],
]);

async function confirm(request) {
  if (!(Number(request.headers["content-length"]) <= MAX_PASSWORD_BYTES)) {
    return [413, "text/plain", `Send a password of at most ${MAX_PASSWORD_BYTES} bytes.`];
  }
  const password = await text(request);
  const query = "SELECT FROM blocked_passwords WHERE password = $1";
  // PostgreSQL's text cannot hold a zero byte.
  const blocked = !password.includes("\0") && (await pool.query(query, [password])).rowCount > 0;
  return [200, "application/json", JSON.stringify({ blocked })];
}

async function answer(request) {
  if (request.method === "POST" && request.url === "/confirm") return confirm(request);
  if (request.method === "GET" && files.has(request.url)) return [200, ...files.get(request.url)];
  return [404, "text/plain", "Not found."];
}

const server = createServer(async (request, response) => {
  const [status, type, body] = await answer(request).catch((error) => {
    console.error(error);
    return [500, "text/plain", "The check failed."];
  });
  response.writeHead(status, { "content-type": type }).end(body);
});

pool.on("error", console.error);
server.listen(Number(process.env.PORT ?? 8080), "127.0.0.1", () => {
  console.log(`Open http://127.0.0.1:${server.address().port}/`);
});
