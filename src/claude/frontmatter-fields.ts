import { startOfLine, startOfNextLine } from '../text/lines.ts';
import { isRecord } from '../text/yaml.ts';
import { type ParsedFields, parseFields } from '../text/yaml-fields.ts';
import { TOOL_LIST_KEYS } from './tool-lists.ts';

/** One top-level key of frontmatter. Offsets count from the start of the file. */
export interface Field {
  key: string;
  /** The value as its author meant it. What YAML rejects is taken as text. */
  value: unknown;
  /** The field's whole lines, with the last line end. */
  start: number;
  end: number;
  /** The value alone, without a comment after it. */
  valueStart: number;
  valueEnd: number;
  /** Whether strict YAML rejects the field. */
  isLoose: boolean;
}

/** The fields of `source`, which stands at `offset` in its file. */
export function readFields(source: string, offset: number, parsed: ParsedFields): Field[] {
  if (!parsed.error && isRecord(parsed.value)) return strictFields(source, offset, parsed);
  // Each field is read alone, so that one loose line does not hide the others.
  const keyLines = [...source.matchAll(KEY_LINE)].map(({ index, 1: indent = '' }) => ({ index, depth: indent.length }));
  // The whole frontmatter may be indented. A key is nested only if it stands deeper than one before it.
  let outermost = Number.POSITIVE_INFINITY;
  const starts = keyLines.flatMap(({ index, depth }) => {
    outermost = Math.min(outermost, depth);
    return depth === outermost ? index : [];
  });
  return starts.flatMap((start, index) => {
    const part = source.slice(start, starts[index + 1]);
    const fields = strictFields(part, offset + start, parseFields(part));
    return fields.length > 0 ? fields : [looseField(part, offset + start)];
  });
}

const KEY_LINE = /^([ \t]*)["']?[\p{L}\p{N}_][\p{L}\p{N}_.-]*["']?[ \t]*:(?!\/\/)/gmu;

function strictFields(source: string, offset: number, { positions, value: values }: ParsedFields): Field[] {
  if (!isRecord(values)) return [];
  return positions.map(({ key, keyStart, keyEnd: nameEnd, valueRange: [from, to] }) => {
    const keyEnd = nameEnd + (/^\s*:/.exec(source.slice(nameEnd))?.[0].length ?? 0);
    const valueEnd = from === to ? keyEnd : from + source.slice(from, to).trimEnd().length;
    return {
      key,
      value: unfoldedList(key, source.slice(from, to)) ?? values[key],
      start: offset + startOfLine(source, keyStart),
      end: offset + startOfNextLine(source, valueEnd),
      valueStart: offset + Math.min(from, valueEnd),
      valueEnd: offset + valueEnd,
      isLoose: false,
    };
  });
}

/** Folding joins the lines of a value, and so hides where a remark in a list of tools ends. */
function unfoldedList(key: string, source: string): string | undefined {
  if (!TOOL_LIST_KEYS.includes(key) || !source.startsWith('>') || !/\s(#|\/\/)/.test(source)) return undefined;
  return source.slice(startOfNextLine(source, 0));
}

function looseField(source: string, offset: number): Field {
  const keyEnd = source.indexOf(':') + 1;
  const rest = source.slice(keyEnd);
  const lines = rest.split('\n');
  while (lines.length > 1 && /^\s*(#|$)/.test(lines.at(-1) ?? '')) lines.pop();
  const valueEnd = keyEnd + lines.join('\n').trimEnd().length;
  const content = lines.map((line) => line.replace(/(^|\s)#.*/s, '').trim()).filter(Boolean);
  const isBlockList = lines[0]?.trim() === '' && content.every((line) => line.startsWith('- '));
  return {
    key: source.slice(0, keyEnd - 1).replace(/["'\s]/g, ''),
    value: isBlockList ? content.map((line) => line.slice(2).trim()) : content.join(' '),
    start: offset,
    end: offset + startOfNextLine(source, valueEnd),
    valueStart: offset + Math.min(valueEnd, source.length - rest.trimStart().length),
    valueEnd: offset + valueEnd,
    isLoose: true,
  };
}
