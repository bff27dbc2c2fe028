/** From JavaScript's values to hashes in the module's slots. */

import { type Core, MAX_SHORT_TEXT, SLOTS } from "./core.js";
import { show } from "./errors.js";

/** An array is a row. Decimals, UUIDs and timestamps are strings, and a Date is a date. */
export type Key = string | number | bigint | boolean | Uint8Array | Date | readonly (Key | null)[];

/** BfKeyCode */
const NONE = 0;
const NUMBER = 1;
const TEXT = 2;
const BYTEA = 4;
const REAL = 6;
const DOUBLE = 7;
const DATE = 9;
const TIMESTAMP = 12;
const TIMESTAMPTZ = 13;

/** Text and bytes are iterable, but are one key. */
export function requireSeveral(keys: unknown): void {
  if (
    typeof keys !== "object" ||
    !keys ||
    !(Symbol.iterator in keys) ||
    keys instanceof Uint8Array
  ) {
    throw new TypeError(`keys must be a collection, not ${show(keys)}: for one key, give [key]`);
  }
}

/**
 * Is it the local midnight of one date only? The date that the clocks skipped arrives as the next,
 * and so does a leap day BC from node-postgres.
 */
function isClearDate(date: Date): boolean {
  const time = date.getTime();
  return (
    new Date(date).setHours(0, 0, 0, 0) === time &&
    new Date(date).setDate(date.getDate() - 1) < time &&
    date.getFullYear() > 0
  );
}

/** Hashes keys as a filter with the given settings does. Make a new one when the key type changes. */
export class Hasher {
  readonly #takesText: boolean;
  readonly #takesIntegers: boolean;

  constructor(
    private readonly core: Core,
    private readonly settings: number,
  ) {
    this.#takesText = core.wasm.hashesDirectly(settings, TEXT) !== 0;
    this.#takesIntegers = core.wasm.hashesDirectly(settings, NUMBER) !== 0;
  }

  // Keys that the module hashes as they are, with no encoder.

  isPlainText(key: unknown): key is string {
    return this.#takesText && typeof key === "string" && key.length <= MAX_SHORT_TEXT;
  }

  isPlainInteger(key: unknown): key is number {
    return this.#takesIntegers && Number.isSafeInteger(key);
  }

  hash(key: unknown, slot: number): void {
    const { core } = this;
    if (this.isPlainText(key)) {
      core.wasm.hashText(core.writeShortText(key), slot);
    } else if (this.isPlainInteger(key)) {
      core.wasm.hashInteger(key, slot);
    } else {
      core.wasm.startKey(this.settings);
      this.put(key);
      core.wasm.hashKey(this.settings, slot);
    }
  }

  /**
   * Fills the slots again and again, and calls `use` with their count. The caller's iterator may
   * use this instance too, so it never runs while hashes wait. It may also refill a buffer or a row
   * that it has given, so only primitives wait for it.
   */
  hashAll(keys: Iterable<unknown>, use: (count: number) => void): void {
    if (keys instanceof BigInt64Array && this.#takesIntegers) {
      for (let start = 0; start < keys.length; start += SLOTS) {
        const integers = keys.subarray(start, start + SLOTS);
        this.core.slots().set(integers);
        this.core.wasm.hashSlots(integers.length);
        use(integers.length);
      }
      return;
    }
    const batch: unknown[] = [];
    const mayRefill = !Array.isArray(keys);
    let count = 0;
    const flush = () => {
      for (let slot = 0; slot < count; slot++) this.hash(batch[slot], slot);
      use(count);
      count = 0;
    };
    for (const key of keys) {
      batch[count++] = key;
      if (count === SLOTS || (mayRefill && typeof key === "object")) flush();
    }
    flush();
  }

  /** Hashes all keys, and collects the answers that `probe` gives for each batch of slots. */
  probeAll(keys: Iterable<unknown>, probe: (count: number) => void): boolean[] {
    const answers: boolean[] = [];
    this.hashAll(keys, (count) => {
      probe(count);
      const passes = this.core.answers(count);
      for (let i = 0; i < count; i++) answers.push(passes[i] !== 0);
    });
    return answers;
  }

  private put(key: unknown): void {
    const { core } = this;
    if (!Array.isArray(key)) {
      core.check(this.putScalar(key), key);
      return;
    }
    core.check(core.wasm.openRow(key.length), key);
    for (const field of key) this.put(field);
    core.wasm.closeRow();
  }

  private putScalar(key: unknown): number {
    const { wasm } = this.core;
    switch (typeof key) {
      case "string":
        return this.putBytes(TEXT, key);
      case "number":
        return this.putNumber(key);
      case "bigint":
        return BigInt.asIntN(64, key) === key
          ? wasm.putInteger(key)
          : this.putBytes(NUMBER, String(key));
      case "boolean":
        return wasm.putBoolean(key);
    }
    if (key instanceof Uint8Array) return this.putBytes(BYTEA, key);
    if (key instanceof Date) return this.putDate(key);
    return key === null ? wasm.putNull() : wasm.refuseKey();
  }

  private putBytes(code: number, data: Uint8Array | string): number {
    return this.core.wasm.putInput(code, this.core.setInput(data));
  }

  private putNumber(key: number): number {
    const { wasm } = this.core;
    const code = wasm.expectedCode();
    if (code === REAL || code === DOUBLE) return wasm.putFloat(key);
    if (Number.isSafeInteger(key)) return wasm.putInteger(BigInt(key));
    if (Number.isInteger(key)) {
      throw new RangeError(`${key} is not a safe integer: give a bigint or a string`);
    }
    // node-postgres gives the dates infinity and -infinity as numbers.
    const isEndOfTime = Math.abs(key) === Infinity && [DATE, TIMESTAMP, TIMESTAMPTZ].includes(code);
    return this.putBytes(isEndOfTime ? TEXT : NUMBER, String(key));
  }

  /** A timestamp that was fetched as a Date has lost its microseconds, and would be "absent". */
  private putDate(key: Date): number {
    const { wasm } = this.core;
    const code = wasm.expectedCode();
    if (code === NONE || code === TIMESTAMP || code === TIMESTAMPTZ) {
      throw new TypeError(
        "a Date has no microseconds, so it is a key only of the key type date: give text, " +
          "from key::text or, if every key is a whole millisecond, from toISOString()",
      );
    }
    if (code === DATE && !isClearDate(key)) {
      throw new RangeError(
        `${show(key)} is not the local midnight of exactly one date AD: give text such as 2024-02-29`,
      );
    }
    return wasm.putDate(key.getFullYear(), key.getMonth() + 1, key.getDate());
  }
}
