/**
 * Eight hex digits of FNV-1a, to notice an edit or tell names apart; it is no defence against forgery.
 * Carriage returns do not count, since git may add them on checkout.
 */
export function checksum(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code !== 0x0d) hash = Math.imul(hash ^ code, 0x01000193);
  }
  return (hash >>> 0).toString(16).padStart(8, '0');
}
