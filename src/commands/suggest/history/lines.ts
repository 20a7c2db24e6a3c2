import fs from 'node:fs';

/** A longer line holds a picture or a whole file, and would take several times its size to parse. */
const LONGEST_LINE_BYTES = 8 * 1024 * 1024;
const LINE_FEED = 0x0a;

/**
 * The lines of a file, with nothing in place of one that is too long. `readline` has no such limit, and would hold
 * a file without line ends whole.
 */
export async function* linesOf(file: string, onRead: (bytes: number) => void): AsyncGenerator<string | undefined> {
  let pieces: Buffer[] = [];
  let length = 0;
  const keep = (piece: Buffer): void => {
    length += piece.length;
    if (length <= LONGEST_LINE_BYTES) pieces.push(piece);
  };
  const takeLine = (): string | undefined => {
    const line = length <= LONGEST_LINE_BYTES ? Buffer.concat(pieces).toString() : undefined;
    [pieces, length] = [[], 0];
    return line;
  };

  for await (const chunk of fs.createReadStream(file) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      keep(chunk.subarray(start, end));
      yield takeLine();
      start = end + 1;
    }
    keep(chunk.subarray(start));
    onRead(chunk.length);
  }
  if (length > 0) yield takeLine();
}
