import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The oldest release that forks a skill, and the newest that the project was checked against. */
export const OLDEST = '2.1.0';
export const NEWEST = '2.1.358';

/** `CLAUDE_VERSIONS=2.1.400` tries another release. */
export const versions = process.env.CLAUDE_VERSIONS?.split(/[\s,]+/).filter(Boolean) ?? [OLDEST, NEWEST];

const folderOf = (version) => join(tmpdir(), 'cc', version);
const programOf = (version) => join(folderOf(version), 'node_modules', '.bin', 'claude');

export const clientOf = (version) => ({ version, path: realpathSync(programOf(version)) });

export function install(version) {
  if (!/^\d+\.\d+\.\d+$/.test(version)) throw new Error(`Expected a version such as ${NEWEST}, not "${version}".`);
  if (existsSync(programOf(version))) return;
  console.error(`Installing Claude Code ${version} in ${folderOf(version)}`);
  mkdirSync(folderOf(version), { recursive: true });
  writeFileSync(join(folderOf(version), 'package.json'), '{ "private": true }\n');
  execFileSync('npm', ['install', '--no-audit', '--no-fund', `@anthropic-ai/claude-code@${version}`], {
    cwd: folderOf(version),
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

export const isAtLeast = (version, first) => version.localeCompare(first, 'en', { numeric: true }) >= 0;
