import { findNodeAtLocation, type Node, type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser';
import { BOM } from './bytes.ts';
import { eolAt, lineAround, lineAt, withEol } from './lines.ts';
import { applySplices, insertAt } from './splice.ts';

type JsonPath = (string | number)[];

// A space in place of the BOM keeps every offset.
const withoutBom = (text: string): string => text.replace(BOM, (bom, offset) => (offset === 0 ? ' ' : bom));

/** Reads as much as can be read, and names what strict JSON, which Claude Code expects, rejects. */
export function parseJson(text: string): { value?: unknown; problem?: string } {
  try {
    return { value: JSON.parse(withoutBom(text)) };
  } catch {
    return salvage(withoutBom(text));
  }
}

function salvage(text: string): { value?: unknown; problem: string } {
  const errors: ParseError[] = [];
  try {
    const value = parse(text, errors, { disallowComments: true });
    const [first] = errors;
    const cause =
      first &&
      printParseErrorCode(first.error)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase();
    return { value, problem: `line ${lineAt(text, first?.offset ?? 0)} is not JSON (${cause})` };
  } catch {
    return { problem: 'it is not JSON' };
  }
}

function nodeAt(text: string, at: JsonPath): Node | undefined {
  const tree = parseTree(withoutBom(text));
  return tree && findNodeAtLocation(tree, at);
}

/** Appends to the array at `at`, which is made if it is absent. Only the new characters differ. */
export function appendJson(text: string, at: JsonPath, value: unknown): string {
  const array = nodeAt(text, at);
  if (!array) return addProperty(text, at, [value]);
  if (array.type !== 'array') return replaceJson(text, at, [array.value, value]);
  return addChild(text, array, '', value);
}

function addProperty(text: string, at: JsonPath, value: unknown): string {
  const key = String(at.at(-1));
  const parent = nodeAt(text, at.slice(0, -1));
  if (!parent) return addProperty(text, at.slice(0, -1), { [key]: value });
  return addChild(text, parent, `${JSON.stringify(key)}: `, value);
}

function addChild(text: string, parent: Node, label: string, value: unknown): string {
  const last = parent.children?.at(-1);
  if (!last) {
    const outer = indentAt(text, parent.offset);
    const inner = outer + indentUnit(text);
    const child = withEol(`\n${inner}${label}${format(text, value, inner)}\n${outer}`, eolAt(text));
    return applySplices(text, [{ start: parent.offset + 1, end: parent.offset + parent.length - 1, text: child }]);
  }
  const indent = indentAt(text, last.offset);
  const isOneLine = !text.slice(parent.offset, last.offset).includes('\n');
  const child = isOneLine ? ` ${label}${JSON.stringify(value)}` : `\n${indent}${label}${format(text, value, indent)}`;
  return applySplices(text, [insertAt(last.offset + last.length, withEol(`,${child}`, eolAt(text)))]);
}

export function replaceJson(text: string, at: JsonPath, value: unknown): string {
  const node = nodeAt(text, at);
  if (!node) return text;
  const replacement = withEol(format(text, value, indentAt(text, node.offset)), eolAt(text));
  return applySplices(text, [{ start: node.offset, end: node.offset + node.length, text: replacement }]);
}

/** Removes an item of an array or a property of an object, with its comma. */
export function removeJson(text: string, at: JsonPath): string {
  const found = nodeAt(text, at);
  const node = found?.parent?.type === 'property' ? found.parent : found;
  if (!node?.parent?.children) return text;
  const { parent } = node;
  const siblings = parent.children ?? [];
  const [before, after] = [-1, 1].map((step) => siblings[siblings.indexOf(node) + step]);
  const cut = (start: number, end: number): string => text.slice(0, start) + text.slice(end);
  if (before) return cut(before.offset + before.length, node.offset + node.length);
  return after ? cut(node.offset, after.offset) : cut(parent.offset + 1, parent.offset + parent.length - 1);
}

function format(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, undefined, indentUnit(text)).replaceAll('\n', `\n${indent}`);
}

function indentUnit(text: string): string {
  return /\n([ \t]+)\S/.exec(text)?.[1] ?? '  ';
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(lineAround(text, offset))?.[0] ?? '';
}
