import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

/** What Windows needs to start any program, and Claude Code to find its shell there. None is a secret. */
const WINDOWS_VARIABLES = ['SystemRoot', 'ComSpec', 'PATHEXT', 'ProgramFiles', 'CLAUDE_CODE_GIT_BASH_PATH'];

/** Makes the home of a user who has finished the first-run questions and trusts only `trustedFolders`. */
export function prepareHome(home: string, trustedFolders: string[], claudeHome = join(home, '.claude')): void {
  const projects = Object.fromEntries(trustedFolders.map((folder) => [folder, { hasTrustDialogAccepted: true }]));
  mkdirSync(join(home, 'tmp'), { recursive: true });
  mkdirSync(claudeHome, { recursive: true });
  writeFileSync(join(claudeHome, '.claude.json'), JSON.stringify({ hasCompletedOnboarding: true, projects }));
}

/** Built up from nothing, so that no key, token or setting of the user's reaches the client. */
export function scrubbedEnvironment(home: string, claudeHome = join(home, '.claude')): NodeJS.ProcessEnv {
  const temporary = join(home, 'tmp');
  return {
    ...systemVariables(),
    HOME: home,
    USERPROFILE: home,
    // Also names the macOS keychain entry, so the user's own login is not looked up.
    CLAUDE_CONFIG_DIR: claudeHome,
    TMPDIR: temporary,
    TEMP: temporary,
    CLAUDE_CODE_TMPDIR: temporary,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    // Settings and marketplaces name repositories and packages, which the client would fetch with git and npm.
    GIT_ALLOW_PROTOCOL: 'file',
    npm_config_offline: 'true',
  };
}

export function apiEnvironment(origin: string): NodeJS.ProcessEnv {
  return {
    ANTHROPIC_BASE_URL: origin,
    ANTHROPIC_API_KEY: 'placeholder',
    // The server forwards nothing, so naming it as the proxy keeps the client's other requests on this machine.
    HTTPS_PROXY: origin,
    HTTP_PROXY: origin,
    NO_PROXY: '127.0.0.1',
    // Otherwise some tools are left out of the request until the model searches for them.
    ENABLE_TOOL_SEARCH: 'false',
  };
}

/** Whether a shell that the client starts would find a program of this name. */
export function isOnClientPath(name: string): boolean {
  const { PATH = '', PATHEXT = '' } = systemVariables();
  const files = ['', ...PATHEXT.split(';')].map((extension) => name + extension);
  return PATH.split(delimiter).some((folder) => files.some((file) => existsSync(join(folder, file))));
}

function systemVariables(): NodeJS.ProcessEnv {
  const node = dirname(process.execPath);
  if (process.platform !== 'win32') return { PATH: [node, '/usr/bin', '/bin'].join(delimiter) };
  const { SystemRoot = 'C:\\Windows', ProgramFiles = 'C:\\Program Files' } = process.env;
  return {
    ...Object.fromEntries(WINDOWS_VARIABLES.map((name) => [name, process.env[name]])),
    PATH: [node, join(SystemRoot, 'System32'), join(ProgramFiles, 'Git', 'cmd')].join(delimiter),
  };
}
