/** Instances of the WebAssembly module, and the traffic to and from their memory. */

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";

import { makeError } from "./errors.js";
import { writeUtf8 } from "./utf8.js";
import base64 from "./wasm.js";

type Pointer = number;

/** 0 after a failure. */
type Outcome = number;

/** The files in native/ say what each does. */
interface Exports {
  memory: WebAssembly.Memory;
  start(): Pointer;
  failure(): Pointer;
  reserveInput(size: number): Pointer;
  isBinary(size: number): number;
  decodeHex(size: number): Outcome;
  reserve(size: number): Pointer;
  valueAddress(loaded: Pointer): Pointer;
  openLoaded(loaded: Pointer): Outcome;
  release(loaded: Pointer): void;
  describe(filter: Pointer): Pointer;
  hashesDirectly(settings: Pointer, code: number): number;
  hasText: (filter: Pointer, size: number) => number;
  hasInteger(filter: Pointer, integer: number): number;
  hashText(size: number, slot: number): void;
  hashInteger(integer: number, slot: number): void;
  hashSlots(count: number): void;
  startKey(settings: Pointer): void;
  expectedCode(): number;
  putInteger(integer: bigint): Outcome;
  putFloat(number: number): Outcome;
  putBoolean(boolean: boolean): Outcome;
  putInput(code: number, size: number): Outcome;
  putDate(year: number, month: number, day: number): Outcome;
  putNull(): Outcome;
  openRow(fields: number): Outcome;
  closeRow(): void;
  refuseKey(): Outcome;
  hashKey(settings: Pointer, slot: number): void;
  hasFirstSlot(filter: Pointer): number;
  probe(filter: Pointer, count: number): void;
  shardSettings(size: number): Pointer;
  shardPlusOne(shards: number): Outcome;
  newDraft(): Pointer;
  releaseDraft(draft: Pointer): void;
  setNumber(draft: Pointer, setting: number, number: number): Outcome;
  setInput(draft: Pointer, setting: number, size: number): Outcome;
  startDraft(draft: Pointer): Outcome;
  hasKeyType(settings: Pointer): number;
  meetKey(draft: Pointer): void;
  add(draft: Pointer, count: number): Outcome;
  startMutable(draft: Pointer, filter: Pointer): Outcome;
  addToMutable(draft: Pointer, count: number): Outcome;
  mutableHasFirstSlot(draft: Pointer): number;
  probeMutable(draft: Pointer, count: number): void;
  finishDraft(draft: Pointer): Outcome;
  writeDraft(draft: Pointer, value: Pointer): void;
  releaseOutput(): void;
  unite(a: Pointer, b: Pointer, hasMaxFpr: boolean, maxFpr: number): Pointer;
  overlap(a: Pointer, b: Pointer): Pointer;
  dense(loaded: Pointer): Pointer;
  diff(old: Pointer, next: Pointer): Pointer;
  applyPatch(old: Pointer, patch: Pointer, size: number): Pointer;
}

export const FIXED_HEADER_SIZE = 32;

export const SLOTS = 512;
const ANSWERS_OFFSET = 8 * SLOTS;
const INPUT_OFFSET = ANSWERS_OFFSET + SLOTS;
const INPUT_SIZE = 4096;

/** A UTF-16 unit takes up to three bytes. */
export const MAX_SHORT_TEXT = Math.floor(INPUT_SIZE / 3);

/** A module's memory never shrinks, so filters share an instance only up to this size. */
const MAX_SHARED_BYTES = 16 << 20;

const compiled = new WebAssembly.Module(Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)));
const textDecoder = new TextDecoder();

export class Core {
  static #shared: Core | undefined;

  readonly wasm: Exports;
  readonly #slots: Pointer;
  #input: Uint8Array = new Uint8Array();

  /** Frees a filter's memory once it is unreachable. After the last one, the instance goes too. */
  readonly #filters = new FinalizationRegistry<Pointer>((loaded) => {
    this.wasm.release(loaded);
  });

  readonly drafts = new FinalizationRegistry<Pointer>((draft) => {
    this.wasm.releaseDraft(draft);
  });

  constructor() {
    const host = {
      hmac: (key: Pointer, keySize: number, message: Pointer, size: number, digest: Pointer) => {
        const result = hmac(sha256, this.bytes(key, keySize), this.bytes(message, size));
        this.bytes(digest, result.length).set(result);
      },
    };
    // V8 keeps the exports in a dictionary. In a copy, a lookup takes no time.
    this.wasm = { ...new WebAssembly.Instance(compiled, { host }).exports } as unknown as Exports;
    this.#slots = this.wasm.start();
  }

  /** An instance to put so many more bytes in. */
  static withRoomFor(size: number): Core {
    if (size > MAX_SHARED_BYTES / 4) return new Core();
    if (!Core.#shared || Core.#shared.#buffer.byteLength > MAX_SHARED_BYTES) {
      Core.#shared = new Core();
    }
    return Core.#shared;
  }

  get #buffer(): ArrayBuffer {
    return this.wasm.memory.buffer;
  }

  /** Throws the module's last failure if `outcome` is 0. */
  check(outcome: number, offender?: unknown): number {
    if (outcome !== 0) return outcome;
    const failure = this.wasm.failure();
    const [fault, size] = this.words(failure, 2);
    throw makeError(fault, textDecoder.decode(this.bytes(failure + 8, size)), offender);
  }

  // A view lasts only until the memory next grows. Pointers past 2 GiB arrive negative.

  bytes(pointer: Pointer, size: number): Uint8Array<ArrayBuffer> {
    return new Uint8Array(this.#buffer, pointer >>> 0, size);
  }

  words(pointer: Pointer, count: number): Uint32Array {
    return new Uint32Array(this.#buffer, pointer, count);
  }

  doubles(pointer: Pointer, count: number): Float64Array {
    return new Float64Array(this.#buffer, pointer, count);
  }

  slots(): BigInt64Array {
    return new BigInt64Array(this.#buffer, this.#slots, SLOTS);
  }

  answers(count: number): Uint8Array {
    return this.bytes(this.#slots + ANSWERS_OFFSET, count);
  }

  string(pointer: Pointer): string {
    const rest = new Uint8Array(this.#buffer, pointer);
    return textDecoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  /** Copies and checks a value. `owner`, if there is one, frees the copy when it is collected. */
  load(value: Uint8Array, owner?: object): Pointer {
    this.setInput(value.subarray(0, FIXED_HEADER_SIZE));
    const loaded = this.check(this.wasm.reserve(value.length));
    if (owner) this.#filters.register(owner, loaded);
    this.bytes(this.wasm.valueAddress(loaded), value.length).set(value);
    this.check(this.wasm.openLoaded(loaded), value);
    return loaded;
  }

  /** Takes the bytes of a BfOutput. Throws the module's last failure if there is none. */
  output(output: Pointer, offender?: unknown): Uint8Array<ArrayBuffer> {
    const [data, size] = this.words(this.check(output, offender), 2);
    const bytes = this.#loadable(this.bytes(data, size));
    this.wasm.releaseOutput();
    return bytes;
  }

  /** The value of a draft's filter. Use it before this instance is used again. */
  finishDraft(draft: Pointer): Uint8Array {
    const size = this.check(this.wasm.finishDraft(draft));
    const value = this.reserveInput(size);
    this.wasm.writeDraft(draft, value);
    return this.#loadable(this.bytes(value, size));
  }

  /** A view of the shared instance is copied, since loading it there could move or overwrite it. */
  #loadable(view: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
    return this === Core.#shared ? view.slice() : view;
  }

  reserveInput(size: number): Pointer {
    return this.check(this.wasm.reserveInput(size));
  }

  /** Makes bytes, or the UTF-8 of text, the module's input, and returns their size. */
  setInput(data: Uint8Array | string): number {
    if (typeof data === "string") {
      if (data.length > MAX_SHORT_TEXT) return this.setInput(new TextEncoder().encode(data));
      this.reserveInput(0);
      return this.writeShortText(data);
    }
    this.bytes(this.reserveInput(data.length), data.length).set(data);
    return data.length;
  }

  /** The fixed input buffer, which holds any text of up to MAX_SHORT_TEXT units. */
  shortInput(): Uint8Array {
    if (this.#input.length === 0) this.#input = this.bytes(this.#slots + INPUT_OFFSET, INPUT_SIZE);
    return this.#input;
  }

  /** Returns the size in bytes. */
  writeShortText(text: string): number {
    return writeUtf8(text, this.shortInput());
  }
}
