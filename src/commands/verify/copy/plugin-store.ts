import path from 'node:path';
import { MANIFEST_FOLDER } from '../../../claude/plugins.ts';
import { isRecord, type Values } from '../../../text/yaml.ts';
import { isFolder, realPath } from '../../../workspace/files.ts';
import type { Collector } from './collect.ts';
import type { Locate } from './entries.ts';
import { readObject } from './listing.ts';
import { inertJsonText, inertValue } from './values.ts';

const RECORDS = ['installed_plugins.json', 'known_marketplaces.json'];
const FOLDER_KEYS = ['installPath', 'installLocation', 'projectPath', 'path'];

/** Adds the plugins that the user has installed, with the client's own records of them, which then lead into the copy. */
export function addPluginStore(collector: Collector): void {
  const { snapshot, claudeHome } = collector;
  for (const name of RECORDS) {
    const file = path.join(claudeHome, 'plugins', name);
    const record = readObject(file);
    if (Object.keys(record).length === 0) continue;
    snapshot.entries.set(file, { kind: 'template', render: (locate) => inertJsonText(relocated(record, locate)) });
    for (const folder of valuesUnder('installPath', record)) collector.addBase(folder);
    for (const folder of valuesUnder('installLocation', record).filter(isFolder)) {
      collector.add(path.join(folder, MANIFEST_FOLDER));
    }
  }
}

function relocated(value: unknown, locate: Locate, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => relocated(item, locate, key));
  if (isRecord(value) && key !== 'env') {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, relocated(item, locate, name)]));
  }
  if (typeof value === 'string' && FOLDER_KEYS.includes(key) && path.isAbsolute(value)) return locate(realPath(value));
  // The client trusts some marketplaces' names only with their real repository. It cannot fetch one here.
  return key === 'repo' ? value : inertValue(value, [key], []);
}

function valuesUnder(key: string, record: Values | unknown[]): string[] {
  return Object.entries(record).flatMap(([name, value]) => {
    if (isRecord(value) || Array.isArray(value)) return valuesUnder(key, value);
    return name === key && typeof value === 'string' && path.isAbsolute(value) ? [value] : [];
  });
}
