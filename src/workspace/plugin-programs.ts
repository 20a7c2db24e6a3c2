import path from 'node:path';
import { parseObject } from '../claude/plugin-store.ts';
import { PLUGIN_HOOKS_FILE } from '../claude/plugins.ts';
import type { Place, Plugin, SupportFile } from '../claude/types.ts';
import { lineOfJson, parseJson } from '../text/json.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { readSettingsFile } from './files.ts';

/** Something that Claude Code runs for a plugin as a whole, and that no skill's sandbox reaches. */
export interface PluginProgram {
  kind: 'hook' | 'MCP server' | 'language server' | 'monitor';
  /** A hook's event, or the name of a server or monitor. */
  name: string;
  command: string;
  path: string;
  line: number;
}

/** The key by which a manifest declares each kind, and the file that is read without being declared. */
const SOURCES = [
  { kind: 'hook', key: 'hooks', usual: PLUGIN_HOOKS_FILE },
  { kind: 'MCP server', key: 'mcpServers', usual: '.mcp.json' },
  { kind: 'language server', key: 'lspServers', usual: '.lsp.json' },
  { kind: 'monitor', key: 'monitors', usual: 'monitors/monitors.json' },
] as const;

type At = (string | number)[];

/** In doubt it lists too much: also what a slip in the file keeps from loading, and a file that cannot be read. */
export function readPluginPrograms(plugin: Plugin, { installation }: Place): PluginProgram[] {
  const { root, manifest, hasOwnManifest, entries } = plugin;
  const definitions = [
    ...(hasOwnManifest ? [{ file: manifest, at: [], values: parseObject(manifest).values ?? {} }] : []),
    ...entries.map(({ file, at }) => ({ file, at, values: installation?.entry ?? {} })),
  ];
  return SOURCES.flatMap(({ kind, key, usual }) => {
    const found = (file: SupportFile, at: At, value: unknown): PluginProgram[] =>
      commandsIn(value, at).map(({ name, command, at }) => ({
        kind,
        name,
        command,
        path: file.path,
        line: lineOfJson(file.text ?? '', at),
      }));
    const declared = definitions.map(({ file, at, values }) => ({ file, at: [...at, key], value: values[key] }));
    const named = declared.flatMap(({ value }) => [value].flat().filter((entry) => typeof entry === 'string'));
    const inFiles = [...new Set([usual, ...named].map((name) => path.resolve(root, name)))].flatMap((name) => {
      const file = readSettingsFile(name, path.parse(root).root);
      const { value, problem = file.problem } = file.text === undefined ? {} : parseJson(file.text);
      const programs = found(file, [], value);
      const unread = { kind, name: path.basename(name), command: `(unknown: ${problem})`, path: name, line: 1 };
      return problem && programs.length === 0 ? [unread] : programs;
    });
    return [...inFiles, ...declared.flatMap(({ file, at, value }) => found(file, at, value))];
  });
}

/** Each object that names something to run, under the nearest key that is no part of the format. */
function commandsIn(value: unknown, at: At): { name: string; command: string; at: At }[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => commandsIn(item, [...at, index]));
  if (!isRecord(value)) return [];
  const command = commandOf(value);
  if (command === undefined) return Object.entries(value).flatMap(([key, inner]) => commandsIn(inner, [...at, key]));
  const key = at.findLast((step) => typeof step === 'string' && step !== 'hooks');
  return [{ name: String(value.name ?? key ?? ''), command, at }];
}

function commandOf({ command, args = [], url, prompt, tool }: Values): string | undefined {
  const action = command ?? url ?? prompt ?? tool;
  return typeof action === 'string' ? [action, args].flat().join(' ') : undefined;
}
