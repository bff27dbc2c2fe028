/** Builds the bytes of a filter. */

import { Core } from "./core.js";
import { show } from "./errors.js";
import { Hasher, type Key, requireSeveral } from "./keys.js";

/** The arguments of bf_create. */
export interface Settings {
  capacity?: number;
  fpr?: number;
  kind?: string;
  onFull?: string;
  /** A SQL type such as `uuid`, or a row such as `(bigint, text)`. By default, the first key's. */
  keyType?: string;
  hashKey?: Uint8Array;
  bits?: number;
  hashes?: number;
}

/** In the order of BfSetting. */
const SETTING_TYPES: Record<keyof Settings, string> = {
  capacity: "number",
  fpr: "number",
  kind: "string",
  onFull: "string",
  keyType: "string",
  hashKey: "Uint8Array",
  bits: "number",
  hashes: "number",
};
const SETTING_NAMES = Object.keys(SETTING_TYPES) as (keyof Settings)[];

const MAX_SHARED_KEYS = 10_000;

function applySettings(core: Core, draft: number, settings: Settings): void {
  if (typeof settings !== "object" || !settings) {
    throw new TypeError(`settings must be an object such as { capacity }, not ${show(settings)}`);
  }
  const unknown = Object.keys(settings).find((name) => !Object.hasOwn(SETTING_TYPES, name));
  if (unknown !== undefined) {
    throw new TypeError(`${show(unknown)} is not a setting: give ${SETTING_NAMES.join(", ")}`);
  }
  SETTING_NAMES.forEach((name, index) => {
    const value = settings[name];
    if (value == null) return;
    const type = value instanceof Uint8Array ? "Uint8Array" : typeof value;
    if (type !== SETTING_TYPES[name]) {
      throw new TypeError(`${name} must be of type ${SETTING_TYPES[name]}, not ${type}`);
    }
    const outcome =
      typeof value === "number"
        ? core.wasm.setNumber(draft, index, value)
        : core.wasm.setInput(draft, index, core.setInput(value));
    core.check(outcome, value);
  });
}

function* withoutNulls(keys: Iterable<Key | null>): Generator<Key> {
  for (const key of keys) if (key !== null) yield key;
}

function fillDraft(
  core: Core,
  draft: number,
  keys: Iterable<Key | null>,
  settings: Settings,
): void {
  const { wasm } = core;
  applySettings(core, draft, settings);
  core.check(wasm.startDraft(draft));

  const add = (count: number) => core.check(wasm.add(draft, count));
  const iterator = withoutNulls(keys);
  const first = iterator.next();
  if (!first.done) {
    new Hasher(core, draft).hash(first.value, 0);
    wasm.meetKey(draft);
    add(1);
    const rest = keys instanceof BigInt64Array ? keys.subarray(1) : iterator;
    new Hasher(core, draft).hashAll(rest, add);
  }
}

/**
 * A large build gets an instance of its own, whose working memory goes with the result. Starting an
 * instance takes as long as adding thousands of keys, so a small build uses the shared one.
 */
export function buildBytes(keys: Iterable<Key | null>, settings: Settings): Uint8Array {
  requireSeveral(keys);
  const isList = Array.isArray(keys) || keys instanceof BigInt64Array;
  const core = isList && keys.length <= MAX_SHARED_KEYS ? Core.withRoomFor(0) : new Core();
  const draft = core.check(core.wasm.newDraft());
  try {
    fillDraft(core, draft, keys, settings);
    return core.finishDraft(draft);
  } finally {
    core.wasm.releaseDraft(draft);
  }
}
