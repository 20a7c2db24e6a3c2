import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';

/** The oldest release that forks a skill, and the newest that the project was checked against. */
export const OLDEST = '2.1.0';
export const NEWEST = '2.1.358';

/** `CLAUDE_VERSIONS=2.1.400` tries another release. */
export const versions = process.env.CLAUDE_VERSIONS?.split(/[\s,]+/).filter(Boolean) ?? [OLDEST, NEWEST];

/** The first release with mods, which rejects the guard's; the last that loads it and fails; the first that runs it. */
export const EARLY_MODS = ['2.1.287', '2.1.332', '2.1.333'];

const folderOf = (version) => join(tmpdir(), 'cc', version);
const programOf = (version) => join(folderOf(version), 'node_modules', '.bin', 'claude');

export const clientOf = (version) => ({ version, path: realpathSync(programOf(version)) });

export function install(version) {
  if (!/^\d+\.\d+\.\d+$/.test(version)) throw new Error(`Expected a version such as ${NEWEST}, not "${version}".`);
  if (!existsSync(programOf(version))) installIn(folderOf(version), `@anthropic-ai/claude-code@${version}`);
}

/** GitHub Copilot CLI also runs the hooks in `.claude/settings.json`. */
export const COPILOT = join(tmpdir(), 'copilot', 'node_modules', '.bin', 'copilot');

export function installCopilot() {
  if (!existsSync(COPILOT)) installIn(join(tmpdir(), 'copilot'), '@github/copilot@1.0.102');
}

function installIn(folder, spec) {
  console.error(`Installing ${spec} in ${folder}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }\n');
  execFileSync('npm', ['install', '--no-audit', '--no-fund', spec], {
    cwd: folder,
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

// `.ci/run` installs these in the temporary folder. Each is undefined where it is absent.
const installed = (name, program) => join(tmpdir(), name, 'bin', program);
const onPath = (program) => process.env.PATH.split(delimiter).map((folder) => join(folder, program));
export const PWSH = process.env.PWSH ?? [installed('pwsh', 'pwsh'), ...onPath('pwsh')].find(existsSync);
export const [NODE_16, NODE_18] = ['node16', 'node18'].map((name) => [installed(name, 'node')].find(existsSync));

/** How Claude Code starts PowerShell for a hook, before the command. */
export const PWSH_FLAGS = ['-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass', '-Command'];
export const PWSH_OFFLINE = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };

export const isAtLeast = (version, first) => version.localeCompare(first, 'en', { numeric: true }) >= 0;
