import { buildBytes, type Settings } from "./build.js";
import { Core, FIXED_HEADER_SIZE, MAX_SHORT_TEXT } from "./core.js";
import { MAX_SHOWN_OF_FILTER, show } from "./errors.js";
import { Hasher, type Key, requireSeveral } from "./keys.js";
import { writeUtf8 } from "./utf8.js";

/** The row of bf_info. */
export interface Info {
  kind: string;
  keyType: string | null;
  capacity: number | null;
  targetFpr: number;
  onFull: string;
  keyed: boolean;
  layers: number;
  bits: number | null;
  hashes: number | null;
  bytes: number;
  fill: number;
  cardinality: number | null;
  fpr: number;
}

/** What the module's `describe` gives: so many doubles, then three pointers to names. */
const INFO_NUMBERS = 10;

const MUTABLE_GIVEN = "a MutableBloomFilter: give its freeze()";

function binaryForm(data: unknown): Uint8Array {
  if (data instanceof ArrayBuffer) return binaryForm(new Uint8Array(data));
  if (typeof data === "string") return decodeHex(new TextEncoder().encode(data), data);
  if (!(data instanceof Uint8Array)) {
    throw new TypeError(`a filter must be a Uint8Array, an ArrayBuffer or hex, not ${show(data)}`);
  }
  const core = Core.withRoomFor(0);
  const isBinary = core.wasm.isBinary(core.setInput(data.subarray(0, FIXED_HEADER_SIZE)));
  return isBinary ? data : decodeHex(data, data);
}

function decodeHex(text: Uint8Array, given: unknown): Uint8Array {
  const core = Core.withRoomFor(text.length);
  const input = core.reserveInput(text.length);
  core.bytes(input, text.length).set(text);
  return core.bytes(input, core.check(core.wasm.decodeHex(text.length), given)).slice();
}

/**
 * Calls `work` with an instance, and the addresses there of some filters. Large filters are copied
 * to an instance of their own, so that the working memory goes when that is dropped.
 */
let inOneCore: <T>(filters: BloomFilter[], work: (core: Core, ...loaded: number[]) => T) => T;

function estimateOverlap(left: BloomFilter, right: BloomFilter): number[] {
  return inOneCore([left, right], (core, a, b) => [
    ...core.doubles(core.check(core.wasm.overlap(a, b)), 2),
  ]);
}

/** An immutable filter. */
export class BloomFilter {
  readonly #core: Core;
  readonly #loaded: number;
  readonly #size: number;
  readonly #hasher: Hasher;

  // What `has` needs for plain text. Reaching it through the core adds a tenth to a probe.
  readonly #hasText: ((loaded: number, size: number) => number) | undefined;
  #input: Uint8Array;

  static {
    inOneCore = (filters, work) => {
      for (const filter of filters as unknown[]) {
        if (!(filter instanceof BloomFilter)) {
          const given =
            filter instanceof MutableBloomFilter
              ? MUTABLE_GIVEN
              : show(filter, MAX_SHOWN_OF_FILTER);
          throw new TypeError(`expected a BloomFilter, not ${given}`);
        }
      }
      const core = Core.withRoomFor(filters.reduce((size, filter) => size + filter.#size, 0));
      const loaded = filters.map((f) => (f.#core === core ? f.#loaded : core.load(f.#view())));
      try {
        return work(core, ...loaded);
      } finally {
        filters.forEach((filter, i) => {
          if (filter.#core !== core) core.wasm.release(loaded[i]);
        });
      }
    };
  }

  private constructor(value: Uint8Array) {
    const core = Core.withRoomFor(value.length);
    const loaded = core.load(value, this);
    this.#core = core;
    this.#loaded = loaded;
    this.#size = value.length;
    this.#hasher = new Hasher(core, loaded);
    this.#hasText = this.#hasher.isPlainText("") ? core.wasm.hasText : undefined;
    this.#input = core.shortInput();
  }

  /** Copies and checks a value: its bytes, or its hex text as psql prints it. */
  static fromBytes(data: Uint8Array | ArrayBuffer | string): BloomFilter {
    return new BloomFilter(binaryForm(data));
  }

  /** The filter of bf_agg(key, bf_create(...)) with these settings. It skips null. */
  static build(keys: Iterable<Key | null>, settings: Settings = {}): BloomFilter {
    return new BloomFilter(buildBytes(keys, settings));
  }

  /** bf_shard(key::keyType, n). A value alone does not tell its type: "42" may be a bigint. */
  static shard(key: Key, n: number, keyType: string): number {
    if (typeof keyType !== "string") {
      throw new TypeError(`keyType must be a SQL type such as "bigint", not ${show(keyType)}`);
    }
    const core = Core.withRoomFor(0);
    const settings = core.wasm.shardSettings(core.setInput(keyType));
    new Hasher(core, core.check(settings, keyType)).hash(key, 0);
    return core.check(core.wasm.shardPlusOne(n), n) - 1;
  }

  /** false: certainly absent. true: may be present. */
  has(key: Key): boolean {
    if (typeof key === "string" && key.length <= MAX_SHORT_TEXT && this.#hasText !== undefined) {
      // A view is empty once the memory has grown.
      if (this.#input.length === 0) this.#input = this.#core.shortInput();
      return this.#hasText(this.#loaded, writeUtf8(key, this.#input)) !== 0;
    }
    const core = this.#core;
    const hasher = this.#hasher;
    if (hasher.isPlainInteger(key)) return core.wasm.hasInteger(this.#loaded, key) !== 0;
    hasher.hash(key, 0);
    return core.wasm.hasFirstSlot(this.#loaded) !== 0;
  }

  /** One answer a key. A BigInt64Array is the fastest. */
  hasMany(keys: Iterable<Key>): boolean[] {
    requireSeveral(keys);
    return this.#hasher.probeAll(keys, (count) => {
      this.#core.wasm.probe(this.#loaded, count);
    });
  }

  /** bf_union: a filter with the keys of both. */
  union(other: BloomFilter, maxFpr?: number): BloomFilter {
    if (maxFpr !== undefined && typeof maxFpr !== "number") {
      throw new TypeError(`maxFpr must be a number, not ${show(maxFpr)}`);
    }
    const value = inOneCore([this, other], (core, a, b) =>
      core.output(core.wasm.unite(a, b, maxFpr !== undefined, maxFpr ?? 0), maxFpr),
    );
    return new BloomFilter(value);
  }

  /** bf_overlap: the estimated number of keys that both have. */
  overlap(other: BloomFilter): number {
    const [inBoth] = estimateOverlap(this, other);
    return Math.round(inBoth);
  }

  /** bf_jaccard: the overlap as a fraction of the keys in either. null if both are empty. */
  jaccard(other: BloomFilter): number | null {
    const [inBoth, inEither] = estimateOverlap(this, other);
    return inEither === 0 ? null : inBoth / inEither;
  }

  /** bf_diff: a patch that turns this filter into `next`. */
  diff(next: BloomFilter): Uint8Array<ArrayBuffer> {
    return inOneCore([this, next], (core, a, b) => core.output(core.wasm.diff(a, b)).slice());
  }

  /** bf_patch: applies a patch that was made from this filter, and returns the new one. */
  patch(patch: Uint8Array | ArrayBuffer): BloomFilter {
    if (patch instanceof ArrayBuffer) return this.patch(new Uint8Array(patch));
    if (!(patch instanceof Uint8Array)) {
      throw new TypeError(`a patch must be a Uint8Array or an ArrayBuffer, not ${show(patch)}`);
    }
    const value = inOneCore([this], (core, old) => {
      const input = core.reserveInput(patch.length);
      core.bytes(input, patch.length).set(patch);
      return core.output(core.wasm.applyPatch(old, input, patch.length));
    });
    return new BloomFilter(value);
  }

  /** bf_dense: the filter with no sparse layer. */
  dense(): BloomFilter {
    return new BloomFilter(inOneCore([this], (core, f) => core.output(core.wasm.dense(f))));
  }

  /** A copy that takes keys. For a new one, start from BloomFilter.build([], { capacity }). */
  mutable(): MutableBloomFilter {
    return new MutableBloomFilter(this);
  }

  /** The first call reads the whole filter. */
  info(): Info {
    const core = this.#core;
    const info = core.wasm.describe(this.#loaded);
    const [capacity, targetFpr, keyed, layers, bits, hashes, bytes, fill, cardinality, fpr] =
      core.doubles(info, INFO_NUMBERS);
    const [kind, keyType, onFull] = core.words(info + 8 * INFO_NUMBERS, 3);
    return {
      kind: core.string(kind),
      keyType: keyType === 0 ? null : core.string(keyType),
      capacity: capacity || null,
      targetFpr,
      onFull: core.string(onFull),
      keyed: keyed !== 0,
      layers,
      bits: bits || null,
      hashes: hashes || null,
      bytes,
      fill,
      cardinality: Number.isNaN(cardinality) ? null : cardinality,
      fpr,
    };
  }

  /** The value, as filter::bytea gives it. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#view().slice();
  }

  #view(): Uint8Array<ArrayBuffer> {
    return this.#core.bytes(this.#core.wasm.valueAddress(this.#loaded), this.#size);
  }

  /** node-postgres calls this, so that a filter can be a query's parameter. */
  toPostgres(): Uint8Array {
    return this.toBytes();
  }
}

/** A filter that takes keys in constant time. `has` finds each key that was added. */
export class MutableBloomFilter {
  readonly #core: Core;
  readonly #draft: number;
  #hasher: Hasher;
  #hasKeyType: boolean;

  /** Starts with the settings and the keys of `start`, which is copied. */
  constructor(start: BloomFilter) {
    const [core, draft] = inOneCore([start], (core, loaded) => {
      const draft = core.check(core.wasm.newDraft());
      core.drafts.register(this, draft);
      core.check(core.wasm.startMutable(draft, loaded));
      return [core, draft] as const;
    });
    this.#core = core;
    this.#draft = draft;
    this.#hasher = new Hasher(core, this.#draft);
    this.#hasKeyType = core.wasm.hasKeyType(this.#draft) !== 0;
  }

  /** Like bf_add, this skips null. */
  add(key: Key | null): this {
    if (key === null) return this;
    const core = this.#core;
    this.#hasher.hash(key, 0);
    if (!this.#hasKeyType) {
      core.wasm.meetKey(this.#draft);
      this.#hasher = new Hasher(core, this.#draft);
      this.#hasKeyType = true;
    }
    core.check(core.wasm.addToMutable(this.#draft, 1), key);
    return this;
  }

  /** Adds each key. A BigInt64Array is the fastest. */
  addMany(keys: Iterable<Key | null>): this {
    requireSeveral(keys);
    if (keys instanceof BigInt64Array && keys.length > 0) {
      this.add(keys[0]);
      this.#hasher.hashAll(keys.subarray(1), (count) => {
        this.#core.check(this.#core.wasm.addToMutable(this.#draft, count));
      });
    } else {
      for (const key of keys) this.add(key);
    }
    return this;
  }

  /** false: certainly absent. true: may be present. */
  has(key: Key): boolean {
    this.#hasher.hash(key, 0);
    return this.#core.wasm.mutableHasFirstSlot(this.#draft) !== 0;
  }

  /** One answer a key. A BigInt64Array is the fastest. */
  hasMany(keys: Iterable<Key>): boolean[] {
    requireSeveral(keys);
    if (Array.isArray(keys) || keys instanceof BigInt64Array) {
      return this.#hasher.probeAll(keys, (count) => {
        this.#core.wasm.probeMutable(this.#draft, count);
      });
    }
    // An iterator may add keys as it goes, so each of its keys is probed before it resumes.
    return Array.from(keys, (key) => this.has(key));
  }

  /** The filter that bf_add_all gives for all keys so far. More can be added afterwards. */
  freeze(): BloomFilter {
    return BloomFilter.fromBytes(this.#core.finishDraft(this.#draft));
  }

  /** Without this, node-postgres would send the JSON of an empty object. */
  toPostgres(): never {
    throw new TypeError(`expected a BloomFilter, not ${MUTABLE_GIVEN}`);
  }
}
