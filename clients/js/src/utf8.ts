/** Text to UTF-8, straight into a module's memory. */

/** Up to this length, a loop copies text faster than a call of TextEncoder does. */
const MAX_LOOPED_TEXT = 32;

const textEncoder = new TextEncoder();

/** `bytes` needs room for three a UTF-16 unit. Returns how many were written. */
export function writeUtf8(text: string, bytes: Uint8Array): number {
  if (text.length > MAX_LOOPED_TEXT) return textEncoder.encodeInto(text, bytes).written;
  let size = 0;
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit < 0x80) {
      bytes[size++] = unit;
      continue;
    }
    if (unit < 0x800) {
      bytes[size++] = 0xc0 | (unit >> 6);
    } else if (unit < 0xd800) {
      bytes[size++] = 0xe0 | (unit >> 12);
      bytes[size++] = 0x80 | ((unit >> 6) & 0x3f);
    } else {
      return textEncoder.encodeInto(text, bytes).written; // it may be half of a pair
    }
    bytes[size++] = 0x80 | (unit & 0x3f);
  }
  return size;
}
