import { LIMITS } from '../base/limits.ts';
import { lineAt } from '../text/lines.ts';
import { parseFields } from '../text/yaml-fields.ts';
import { findFault, type HeaderFault } from './frontmatter-faults.ts';
import { type Field, readFields } from './frontmatter-fields.ts';
import { type ClientValues, readAsClients } from './frontmatter-parsers.ts';
import { findHeader, type HeaderRange } from './frontmatter-range.ts';
import type { Client } from './versions.ts';

/** A header read two ways: as its author meant it (`fields`), and as each client takes it (`read`). */
export interface Header {
  /** Absent when the file has no header. */
  range?: HeaderRange;
  fields: Field[];
  read: ClientValues;
  faults: Partial<Record<Client, HeaderFault>>;
}

/** A skill, a command or an agent. */
export interface MarkdownFile {
  /** Absolute, with links resolved. */
  path: string;
  /** Empty when the file cannot be read; `header.faults` then says why. */
  text: string;
  header: Header;
}

const UNREAD: ClientValues = { oldest: undefined, newest: undefined };

export function readHeader(text: string): Header {
  if (/^\uFEFF?---[ \t]*\r(?!\n)/.test(text)) return refusedHeader('its lines end in a carriage return alone');
  const range = findHeader(text);
  if (!range) return { fields: [], read: UNREAD, faults: {} };
  const source = text.slice(range.start, range.end);
  if (source.length > LIMITS.headerCharacters) {
    return refusedHeader(`the header is longer than ${LIMITS.headerCharacters} characters`);
  }
  const strict = parseFields(source);
  const fields = strict.error?.isLimit ? [] : readFields(source, range.start, strict);
  const read = readAsClients(text, (part) => (part === source ? strict : parseFields(part)));
  const reading = { text, range, strict, fields, read };
  return {
    range,
    fields,
    read,
    faults: { oldest: findFault('oldest', reading), newest: findFault('newest', reading) },
  };
}

export function withText<File extends MarkdownFile>(file: File, text: string): File {
  return text === file.text ? file : { ...file, text, header: readHeader(text) };
}

/** The header of a file that cannot be read at all. */
export function refusedHeader(cause: string): Header {
  const fault: HeaderFault = { kind: 'limit', line: 1, cause };
  return { fields: [], read: UNREAD, faults: { oldest: fault, newest: fault } };
}

export function isRefused({ header }: MarkdownFile): boolean {
  return header.faults.newest?.kind === 'limit';
}

/** Of two fields with one key the last counts, as on the newest client. */
export function fieldOf({ header }: MarkdownFile, key: string): Field | undefined {
  return header.fields.findLast((field) => field.key === key);
}

export function meantValue(file: MarkdownFile, key: string): unknown {
  return fieldOf(file, key)?.value;
}

/** A scalar value as text, or nothing if it is absent or empty. */
export function meantText(file: MarkdownFile, key: string): string | undefined {
  const value = meantValue(file, key);
  if (value === undefined || value === null || value === '') return undefined;
  if (typeof value !== 'object') return String(value);
  const isTexts = Array.isArray(value) && value.every((item) => typeof item === 'string');
  return isTexts ? value.join() : JSON.stringify(value);
}

export function meantFlag(file: MarkdownFile, key: string): boolean | undefined {
  const word = meantText(file, key) ?? '';
  if (/^(true|yes|on|1)$/i.test(word)) return true;
  return /^(false|no|off|0)$/i.test(word) ? false : undefined;
}

/** The line of a key, or the first line if the key is absent. */
export function lineOf(file: MarkdownFile, key: string): number {
  return lineAt(file.text, fieldOf(file, key)?.start ?? 0);
}

export function bodyStartOf({ header }: MarkdownFile): number {
  return header.range?.bodyStart ?? 0;
}
