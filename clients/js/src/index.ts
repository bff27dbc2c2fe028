/** Probe and build the filters of PostgreSQL's bloomfilter extension, with the server's answers. */

export type { Settings } from "./build.js";
export { InvalidFilterError } from "./errors.js";
export { BloomFilter, type Info, MutableBloomFilter } from "./filter.js";
export type { Key } from "./keys.js";
export { type Queryable, registerType, type TypeParsers } from "./pg.js";
