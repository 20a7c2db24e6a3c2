import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { LIMITS } from '../base/limits.ts';
import { encode } from '../text/bytes.ts';
import type { Change } from '../text/change.ts';
import { applySplices, type Splice, spliceBetween } from '../text/splice.ts';
import { isRecord } from '../text/yaml.ts';
import { readText } from '../workspace/files.ts';
import { modeOf } from './write.ts';

/** How to take one change back. `before` and `after` are digests, absent where there was no file. */
export interface Step {
  path: string;
  before?: string;
  after?: string;
  /** Turns the text after into the text before. */
  back: Splice;
  /** Of a deleted file. */
  mode?: number;
}

export function toStep({ path, before, after }: Change): Step {
  return {
    path,
    before: digest(before),
    after: digest(after),
    back: spliceBetween(after ?? '', before ?? ''),
    mode: after === undefined ? modeOf(fs.statSync(path)) : undefined,
  };
}

/** The change that takes a step back from the text that it left. Nothing, if that would not give the old bytes. */
export function inverseOf({ path, before, back, mode }: Step, text: string | undefined): Change | undefined {
  const restored = before === undefined ? undefined : applySplices(text ?? '', [back]);
  return digest(restored) === before ? { path, before: text, after: restored, mode } : undefined;
}

export function isStep(value: unknown): value is Step {
  return isRecord(value) && typeof value.path === 'string' && isRecord(value.back);
}

export function digest(text: string | undefined): string | undefined {
  return text === undefined ? undefined : createHash('sha256').update(encode(text)).digest('hex');
}

/** Reads a file that a run may have written, and so may have taken past the limit on size. */
export function readWritten(file: string): string | undefined {
  return readText(file, 4 * LIMITS.fileBytes);
}
