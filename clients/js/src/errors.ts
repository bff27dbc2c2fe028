/** A filter or patch is damaged, is something else, is too new, or is for another value. */
export class InvalidFilterError extends Error {
  override name = "InvalidFilterError";
}

const MAX_SHOWN = 80;
export const MAX_SHOWN_OF_FILTER = 16; // a hash key may follow

/** In the order of BfFault. */
const ERRORS = [TypeError, RangeError, InvalidFilterError, RangeError];

/** A value as a message shows it. */
export function show(value: unknown, limit = MAX_SHOWN): string {
  let shown: string;
  if (typeof value === "string") shown = JSON.stringify(value.slice(0, limit));
  else if (typeof value === "bigint") shown = `${value}n`;
  else if (value instanceof Uint8Array) shown = `bytes ${value.subarray(0, limit).join(" ")}`;
  else if (Array.isArray(value)) shown = `an array of ${value.length}`;
  else if (value instanceof Date || Object(value) !== value) shown = String(value);
  else shown = Object.prototype.toString.call(value);
  return shown.length > limit ? `${shown.slice(0, limit)}...` : shown;
}

/** The error for a failure in the C code, whose message may have a place for the offender. */
export function makeError(fault: number, message: string, offender: unknown): Error {
  const type = ERRORS[fault];
  const limit = type === InvalidFilterError ? MAX_SHOWN_OF_FILTER : MAX_SHOWN;
  return new type(message.replace("{}", () => show(offender, limit)));
}
