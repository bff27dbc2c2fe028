// A connection to the test's server, with the type registered.

import { execFileSync } from "node:child_process";
import { after } from "node:test";

import pg from "pg";
import { registerType } from "pg-bloomfilter";

export const client = new pg.Client();
await client.connect();
await registerType(client, client);
after(() => client.end());

export async function rowsOf(text, ...values) {
  return (await client.query({ text, values, rowMode: "array" })).rows;
}

export async function valueOf(text, ...values) {
  return (await rowsOf(text, ...values))[0][0];
}

export function psql(...options) {
  return execFileSync("psql", ["-X", "-v", "ON_ERROR_STOP=1", ...options]);
}
