/** node-postgres, without depending on it. */

import { BloomFilter } from "./filter.js";

/** What a Client or a Pool offers. */
export interface Queryable {
  query(text: string, values: unknown[]): Promise<{ rows: unknown[] }>;
}

/** What a Client or `pg.types` offers. */
export interface TypeParsers {
  setTypeParser(oid: number, parse: (text: string) => unknown): void;
}

/**
 * Makes columns of type bloomfilter arrive as BloomFilter. The type's OID is that of `database`
 * only. `name` needs a schema if that is not on the search path.
 */
export async function registerType(
  database: Queryable,
  parsers: TypeParsers,
  name = "bloomfilter",
): Promise<void> {
  const { rows } = await database.query("SELECT $1::regtype::oid AS oid", [name]);
  const { oid } = rows[0] as { oid: number };
  parsers.setTypeParser(oid, (text) => BloomFilter.fromBytes(text));
}
