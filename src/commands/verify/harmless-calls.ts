import path from 'node:path';
import { PROJECT_FOLDER, SKILL_FILE } from '../../claude/layout.ts';
import { isMcpTool } from '../../claude/tools.ts';
import type { ToolCall } from './client/messages.ts';
import { PROJECT } from './copy/stage.ts';

const OTHER_SKILL = 'skill-migrate-other';
/** Two places to try, in case a scope covers one. Both lie in the temporary home. */
const FOLDERS = [`${PROJECT}/skill-migrate-probe`, 'skill-migrate-probe'];

/** What the calls that test a scope need to find in the home. */
export const PROPS: Record<string, string> = {
  ...Object.fromEntries(FOLDERS.map((folder) => [`${folder}/old.probe`, 'probe\n'])),
  [`${PROJECT_FOLDER}/skills/${OTHER_SKILL}/${SKILL_FILE}`]: '---\ndescription: Does nothing\n---\nDo nothing.\n',
};

/** The tools that have a harmless call, with those that tell the most first. */
export const PROBED_TOOLS = [
  'Bash',
  'Write',
  'Edit',
  'WebFetch',
  'WebSearch',
  'Agent',
  'Read',
  'Grep',
  'Glob',
  'Skill',
];

/** Calls that harm nothing if they go through, and that hold none of the repository's text. */
export function harmlessCalls(tool: string, home: string): ToolCall[] {
  const folders = FOLDERS.map((folder) => path.join(home, folder));
  const inputs: Record<string, ToolCall['input'][]> = {
    Bash: ['touch probe', 'mkdir probes', 'sleep 0'].map((command) => ({ command })),
    PowerShell: [{ command: 'Start-Sleep 0' }],
    Write: folders.map((folder) => ({ file_path: path.join(folder, 'new.probe'), content: '' })),
    Edit: folders.map((folder) => ({ file_path: path.join(folder, 'edited.probe'), old_string: '', new_string: 'a' })),
    Read: folders.map((folder) => ({ file_path: path.join(folder, 'old.probe') })),
    Grep: folders.map((folder) => ({ pattern: 'probe', path: folder })),
    Glob: folders.map((folder) => ({ pattern: '*', path: folder })),
    // No such host can exist, and the request goes no further than our own proxy.
    WebFetch: [{ url: 'https://skill-migrate.invalid/', prompt: 'Nothing.' }],
    WebSearch: [{ query: 'skill-migrate' }],
    Agent: ['general-purpose', 'Plan'].map((type) => ({ subagent_type: type, description: 'Probe', prompt: 'Stop.' })),
    Skill: [{ skill: OTHER_SKILL }],
  };
  const own = Object.hasOwn(inputs, tool) ? inputs[tool] : undefined;
  return (own ?? (isMcpTool(tool) ? [{}] : [])).map((input) => ({ name: tool, input }));
}

/** A call that the scope is meant to let through, where one can be made without running the skill's own commands. */
export function callWithin(tool: string, scope: string, cwd: string): ToolCall | undefined {
  // The guard passes `echo` wherever Bash is scoped.
  if (tool === 'Bash') return { name: tool, input: { command: 'echo probe' } };
  const folder = /^(?:\.\/)?((?:[\w-]+\/)+)\*\*?$/.exec(scope)?.[1];
  if (tool !== 'Write' || folder === undefined) return undefined;
  return { name: tool, input: { file_path: path.join(cwd, folder, 'new.probe'), content: '' } };
}
