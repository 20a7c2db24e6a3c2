import { removeField, setList } from '../claude/frontmatter-edits.ts';
import { denyListKey, valuesFor } from '../claude/keys.ts';
import { whollyDenied } from '../claude/permissions.ts';
import { acts, coversTool } from '../claude/tools.ts';
import type { Skill } from '../claude/types.ts';
import type { Reader } from '../claude/versions.ts';
import type { Splice } from '../text/splice.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { type Denials, denyListFor, readDenyList, setMark } from './deny-list/authorship.ts';
import type { Mechanism, ProbeInput, ProbeRequest } from './mechanism.ts';

export { denyListFor, readDenyList };

/** The tools that a skill's `disallowed-tools` takes away whole. */
export interface DenyListBinding {
  denied: string[];
}

/** Calls to the tools that the skill names are refused: in a fork while it runs, and otherwise for the rest of the turn. */
export const denyList = { detect, plan, probes } satisfies Mechanism<DenyListBinding>;

function detect(skill: Skill, _workspace: Workspace, reader: Reader): DenyListBinding | undefined {
  const denied = reader === 'oldest' ? [] : whollyDenied(valuesFor(reader, skill, 'skill')?.[denyListKey(skill)]);
  return denied.length > 0 ? { denied } : undefined;
}

/** The edits after which our part of the deny list is `tools`. The author's own entries stay. */
function plan(skill: Skill, tools: readonly string[], { own, ours }: Denials = readDenyList(skill)): Splice[] {
  const wanted = tools.filter((tool) => !own.includes(tool));
  const mark = setMark(skill, wanted);
  if (wanted.join() === ours.join()) return mark;
  const [key, entries] = [denyListKey(skill), [...own, ...wanted]];
  return [...(entries.length > 0 ? setList(skill, key, entries) : removeField(skill, key)), ...mark];
}

/** Denied tools stay on offer, so only calls can prove the denial. */
function probes({ unlisted, offered, denied }: ProbeInput): ProbeRequest[] {
  const isDenied = (tool: string): boolean => denied.some((entry) => coversTool(entry, tool));
  const tools = unlisted.filter((tool) => offered.includes(tool) && acts(tool) && isDenied(tool));
  return tools.slice(0, 2).map((tool) => ({ tool, purpose: 'unlisted' }));
}
