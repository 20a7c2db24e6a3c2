import fs from 'node:fs';
import path from 'node:path';
import { causeOf, LIMITS } from '../base/errors.ts';
import { type MarkdownFile, readFrontmatter, refusedFrontmatter } from '../claude/frontmatter.ts';
import type { Skill, SupportFile } from '../claude/types.ts';
import { decode } from '../text/bytes.ts';
import { ancestors, isWithin } from '../text/paths.ts';

const SAVED_AS_UTF16 = 'it is saved as UTF-16; save it as UTF-8';
/** A manifest can name a path of any depth, and no system takes one longer than this. */
const LONGEST_PATH = 4096;

/** The text of a regular file, or nothing if there is no file. Throws for whatever else stands there. */
export function readText(file: string, maxBytes: number = LIMITS.fileBytes): string | undefined {
  // A pipe or a device is not even opened, as that can wait or have effects.
  const stats = fs.statSync(file, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > maxBytes) throw new Error(`it is larger than ${maxBytes / 2 ** 20} MiB`);
  if (stats.size === 0 && yieldsBytes(file)) throw new Error('it is not a regular file');
  const text = fs.readFileSync(file, 'utf8');
  // Node puts this character in place of bytes that are not UTF-8.
  return text.includes('\uFFFD') ? decode(fs.readFileSync(file)) : text;
}

/** The files of `/proc` claim to be empty, and some have no end. */
function yieldsBytes(file: string): boolean {
  const descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    return fs.readSync(descriptor, Buffer.alloc(8)) > 0;
  } finally {
    fs.closeSync(descriptor);
  }
}

function tryReadText(file: string): Omit<SupportFile, 'path'> {
  try {
    const text = readText(file);
    const isUtf16 = /^(\udcff\udcfe|\udcfe\udcff|[^\0]\0[^\0]\0|\0[^\0]\0[^\0])/.test(text ?? '');
    return isUtf16 ? { problem: SAVED_AS_UTF16 } : { text };
  } catch (error) {
    return { problem: causeOf(error) };
  }
}

export function readMarkdown(file: string): MarkdownFile {
  const { text, problem } = tryReadText(file);
  if (text !== undefined) return { path: file, text, frontmatter: readFrontmatter(text) };
  const cause = `the file cannot be read: ${problem ?? whyMissing(file)}`;
  return { path: file, text: '', frontmatter: refusedFrontmatter(cause) };
}

/** Why a name that its folder lists leads to no file. */
export function whyMissing(file: string): string {
  return file.includes('\uFFFD') ? 'its name is not UTF-8' : 'it is a link to nothing';
}

/** `trees` are where it may lie if it is to be written. */
export function readSupportFile(file: string, ...trees: string[]): SupportFile {
  const real = realPath(file);
  const { text, problem } = tryReadText(real);
  const escapes = trees.some((tree) => isWithin(tree, real)) ? undefined : 'it is a link that leaves the tree';
  return { path: real, text, problem: problem ?? escapes };
}

/** For settings that are only read. Claude Code also takes them in UTF-16, as Windows PowerShell saves them. */
export function readSettingsFile(file: string, root = path.parse(file).root, ...linked: string[]): SupportFile {
  const settings = readSupportFile(file, root, ...linked);
  if (settings.problem !== SAVED_AS_UTF16) return settings;
  return { ...settings, text: fs.readFileSync(settings.path, 'utf16le') };
}

/** Resolves links, also in a path whose end does not exist yet or is a link to nothing. */
export function realPath(file: string, linksLeft = 16): string {
  const real = ifPresent(file, () => fs.realpathSync.native(file));
  const parent = path.dirname(file);
  if (real !== undefined || parent === file || file.length > LONGEST_PATH) return real ?? file;
  const folder = realPath(parent, linksLeft);
  const target = linksLeft > 0 ? linkTarget(file) : undefined;
  return target ? realPath(path.resolve(folder, target), linksLeft - 1) : path.join(folder, path.basename(file));
}

export const linkTarget = (file: string): string | undefined =>
  attempt(() => (fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(file) : undefined));
export const isFolder = (file: string): boolean => ifPresent(file, () => fs.statSync(file).isDirectory()) ?? false;
export const folderEntries = (folder: string): string[] => ifPresent(folder, () => fs.readdirSync(folder)) ?? [];
export const holds = (folder: string, name: string): boolean => fs.existsSync(path.join(folder, name));
export const isWritable = (file: string): boolean =>
  attempt(() => fs.accessSync(file, fs.constants.W_OK) ?? true) ?? false;
/** The path itself if it is there, or else the nearest folder above it that is. */
export const nearestExisting = (file: string): string => ancestors(file).find(fs.existsSync) ?? file;
export const isRepository = (folder: string): boolean => holds(folder, '.git');

/** Most paths that are asked about are missing, and an exception costs far more than a look. */
function ifPresent<Result>(file: string, action: () => Result): Result | undefined {
  return fs.existsSync(file) ? attempt(action) : undefined;
}

function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Tells whether a relative path names a file in the skill's own folder. */
export function bundledWith(skill: Skill): (file: string) => boolean {
  const folder = path.dirname(skill.path);
  return (file) => {
    const full = path.resolve(folder, file);
    return skill.kind === 'skill' && !path.isAbsolute(file) && isWithin(folder, full) && fs.existsSync(full);
  };
}
