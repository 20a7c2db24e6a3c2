import { isUtf8 } from 'node:buffer';

// A byte that is not UTF-8 travels as the lone surrogate U+DC00 + byte, which no valid text can hold.
const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

/** Decodes UTF-8 such that `encode` gives back the same bytes, whatever they were. A BOM is kept. */
export function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString('latin1')
    .replace(/[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g, decodeSequence);
}

function decodeSequence(latin1: string): string {
  const bytes = Buffer.from(latin1, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : String.fromCharCode(...Array.from(bytes, (byte) => ESCAPE_BASE + byte));
}

export function encode(text: string): Buffer {
  const parts = text.split(ESCAPED_BYTE);
  if (parts.length === 1) return Buffer.from(text);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

export const BOM = '\uFEFF';

export function bomLength(text: string): number {
  return text.startsWith(BOM) ? 1 : 0;
}
