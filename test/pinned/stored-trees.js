// Trees as the fixtures store them, under names on which neither git, Claude Code nor skill-migrate acts.
// A tree in memory maps each path to its bytes, to `{ linkTo }`, or to `DELETED`.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';

export const DELETED = 'deleted';

/** The files and links below `root`, but for those in `.git`. A missing folder is an empty tree. */
export function readTree(root, below = '') {
  if (!fs.existsSync(root)) return {};
  const entries = fs.readdirSync(join(root, below), { withFileTypes: true }).filter(({ name }) => name !== '.git');
  const trees = entries.map((entry) => {
    const path = below + entry.name;
    if (entry.isDirectory()) return readTree(root, `${path}/`);
    const file = join(root, path);
    return { [path]: entry.isSymbolicLink() ? { linkTo: fs.readlinkSync(file) } : fs.readFileSync(file) };
  });
  return Object.assign({}, ...trees);
}

export function writeEntry(file, content) {
  fs.mkdirSync(dirname(file), { recursive: true });
  if (content.linkTo) fs.symlinkSync(content.linkTo, file);
  else fs.writeFileSync(file, content);
}

/** What is new, different or gone in `after`. */
export function changesBetween(before, after) {
  const paths = Object.keys({ ...before, ...after }).filter((path) => !isDeepStrictEqual(before[path], after[path]));
  return Object.fromEntries(paths.map((path) => [path, after[path] ?? DELETED]));
}

export function loadTree(folder) {
  const entries = Object.entries(readTree(folder)).map(([name, bytes]) => {
    const [, stem, kind] = /^(.+)\.(txt|link|deleted)$/.exec(name) ?? [];
    if (!kind) throw new Error(`${join(folder, name)} must end in .txt, .link or .deleted.`);
    const content = { txt: bytes, link: { linkTo: String(bytes).trim() }, deleted: DELETED }[kind];
    return [stem.replace(/(^|\/)dot-/g, '$1.'), content];
  });
  return Object.fromEntries(entries);
}

export function storeTree(folder, tree) {
  fs.rmSync(folder, { recursive: true, force: true });
  for (const [path, content] of Object.entries(tree)) {
    const stem = join(folder, path.replace(/(^|\/)\./g, '$1dot-'));
    if (content === DELETED) writeEntry(`${stem}.deleted`, '');
    else if (content.linkTo) writeEntry(`${stem}.link`, `${content.linkTo}\n`);
    else writeEntry(`${stem}.txt`, content);
  }
}
