import { listed } from './words.ts';
import { isRecord } from './yaml.ts';

/** Where a JSON value first departs from its shape, and what should stand there. */
export interface Mismatch {
  at: (string | number)[];
  expected: string;
}

export type Shape = (value: unknown) => Mismatch | undefined;

export function satisfying(expected: string, test: (value: unknown) => boolean): Shape {
  return (value) => (test(value) ? undefined : { at: [], expected });
}

export const TEXT = satisfying('a string', (value) => typeof value === 'string');
export const FLAG = satisfying('true or false', (value) => typeof value === 'boolean');
export const NUMBER = satisfying('a number', (value) => typeof value === 'number');
export const LIST = satisfying('an array', Array.isArray);
export const OBJECT = satisfying('an object', isRecord);

export function oneOf(...words: string[]): Shape {
  const quoted = words.map((word) => `"${word}"`);
  return satisfying(listed(quoted, 'or'), (value) => words.some((word) => word === value));
}

/** `shape`, or else one that is merely tolerated, and so is not named in a mismatch. */
export function either(shape: Shape, tolerated: Shape): Shape {
  return (value) => tolerated(value) && shape(value);
}

export function orNull(shape: Shape): Shape {
  return (value) => (value === null ? undefined : shape(value));
}

export function listOf(item: Shape): Shape {
  return (value) => (Array.isArray(value) ? firstMismatch([...value.entries()], () => item) : LIST(value));
}

export function mapOf(item: Shape): Shape {
  return (value) => (isRecord(value) ? firstMismatch(Object.entries(value), () => item) : OBJECT(value));
}

/** Keys that are not named here may hold anything. */
export function objectOf(optional: Record<string, Shape>, required: Record<string, Shape> = {}): Shape {
  const shapes = new Map(Object.entries({ ...optional, ...required }));
  const absent = Object.fromEntries(Object.keys(required).map((key) => [key, undefined]));
  return (value) =>
    isRecord(value) ? firstMismatch(Object.entries({ ...absent, ...value }), (key) => shapes.get(key)) : OBJECT(value);
}

/** One shape for each of the keys in a list that is separated by white space. */
export function each(keys: string, shape: Shape): Record<string, Shape> {
  return Object.fromEntries(keys.split(/\s+/).map((key) => [key, shape]));
}

function firstMismatch<Key extends string | number>(
  entries: [Key, unknown][],
  shapeOf: (key: Key) => Shape | undefined,
): Mismatch | undefined {
  for (const [key, value] of entries) {
    const mismatch = shapeOf(key)?.(value);
    if (mismatch) return { ...mismatch, at: [key, ...mismatch.at] };
  }
  return undefined;
}
