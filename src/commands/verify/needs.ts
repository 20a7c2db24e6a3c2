// What a skill's text surely asks for, and the calls that show whether it can still have that.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { declaredValue } from '../../claude/frontmatter.ts';
import type { Skill } from '../../claude/types.ts';
import { denialsOf } from '../../model/declaration.ts';
import { isGuide } from '../../model/list-faults.ts';
import { fillPlaceholders } from '../../needs/command-rules.ts';
import { type GrantableNeed, needsOf, type ToolNeed } from '../../needs/index.ts';
import { fullPath } from '../../needs/references.ts';
import { hasBare, unmetInFork, unmetUnder, waysToStart } from '../../needs/unmet.ts';
import { MANIFEST_FOLDER } from '../../policy/names.ts';
import { exampleGuard } from '../../policy/query.ts';
import { type Rule, toolsOf } from '../../policy/rules.ts';
import { toolsBeyond } from '../../policy/tools.ts';
import { isWithin } from '../../text/paths.ts';
import type { ModelCall } from './client/server.ts';
import { bashCall, harmlessCalls, newFileCalls, probeOf, type Surroundings, standInOf } from './probes.ts';
import type { Subject } from './subject.ts';

export interface NeedToTry {
  need: GrantableNeed;
  /** The skill whose text asks for it: the one under test, or one that it calls. */
  owner: Skill;
  /** The line of the skill under test. */
  line: number;
  /** Whether a stopped call shows a loss. Not so where the model could do it some other way. */
  isDecisive: boolean;
}

/** What the user has confined is meant to lose things, and a guide's commands are samples for other work. */
export function mustKeepNeeds({ skill, list, analysis: { declared, guard } }: Subject): boolean {
  const isConfined = declared.choice.confineTo !== undefined || guard?.policy?.confined === true;
  return list !== undefined && !isConfined && (declared.forks || !isGuide(skill));
}

/** In the order of the text, with the needs of a called skill after the call, as it changes what binds the rest. */
export function needsToTry(subject: Subject): NeedToTry[] {
  if (!mustKeepNeeds(subject)) return [];
  const { skill, list = [], analysis } = subject;
  const { forks, calls } = analysis.declared;
  const neverHad = denialsOf(analysis.declared).own;
  const needsIn = (owner: Skill, line?: number): NeedToTry[] =>
    needsOf(owner).flatMap((need) => {
      if (!need.certain || !('tool' in need) || toolsBeyond(neverHad, [need.tool]).length === 0) return [];
      const unmet = (forks ? unmetInFork : unmetUnder)(list, need);
      const isListed = toolsBeyond(toolsOf(list), [need.tool]).length === 0;
      return { need, owner, line: line ?? need.line, isDecisive: unmet ? unmet.certain : isListed };
    });
  // Under the guard a callee brings its own list, and is verified by itself.
  const ofCallees = (forks ? calls.calleesOf(skill) : []).flatMap(({ skill: callee, call }) =>
    call.certain && declaredValue(callee, 'context') !== 'fork' && !isGuide(callee) ? needsIn(callee, call.line) : [],
  );
  return [...needsIn(skill), ...ofCallees].sort((a, b) => a.line - b.line);
}

/**
 * Every way to meet the need, as far as a call is harmless. `commands` are all that can be typed after a slash, and
 * `folders` what the client puts in the place of the variables in the skill's text.
 */
export function callsToMeet(
  need: GrantableNeed,
  list: Rule[],
  at: Surroundings & { commands: string[]; folders: Record<string, string | undefined> },
): ModelCall[] {
  const expand = (text: string): string => text.replace(/\$\{(\w+)\}/g, (written, name) => at.folders[name] ?? written);
  const shell = (...commands: string[]): ModelCall[] => {
    // All commands fare alike under bare Bash, and none of the skill's may reach a real shell.
    if (hasBare(list, 'Bash')) return harmlessCalls('Bash', at).slice(0, 1);
    return at.hasStandInShell ? commands.map(expand).map(bashCall) : [];
  };
  const isScoped = list.some(({ tool, scope }) => tool === need.tool && scope !== undefined);
  switch (need.kind) {
    case 'command':
      return shell(need.sample);
    case 'file': {
      if (need.use === 'run') return shell(commandToRun(need.path, list));
      const file_path = path.resolve(expand(fullPath(need.path)));
      const read = { name: 'Read', input: { file_path } };
      return standInFor(file_path, at) ? [read, ...shell(`cat ${fullPath(need.path)}`)] : [];
    }
    case 'skill': {
      const skill = at.commands.find((command) => command === need.name || command.endsWith(`:${need.name}`));
      if (skill) return [{ name: 'Skill', input: { skill } }];
      return isScoped ? [] : harmlessCalls('Skill', at);
    }
    case 'tool': {
      // Where Bash is on offer, the client leaves out Grep and Glob.
      const search = { Grep: 'grep -r probe .', Glob: 'find . -name probe' }[need.tool];
      return [...toolCalls(need, isScoped, list, at), ...(search ? [bashCall(search)] : [])];
    }
  }
}

/** The model would start a script in whichever way the list allows. */
function commandToRun(script: string, list: Rule[]): string {
  const guard = exampleGuard(list);
  return waysToStart({ path: script }).find((command) => guard('Bash', { command }).pass) ?? fullPath(script);
}

/** Bundled files are not copied, so the one that is asked for gets an empty stand-in. Gives whether it is there. */
function standInFor(file: string, { home }: Surroundings): boolean {
  // An empty manifest would keep its plugin from loading.
  if (!isWithin(home, file) || file.includes(MANIFEST_FOLDER)) return false;
  try {
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, '', { flag: 'a' });
    return true;
  } catch {
    return false;
  }
}

function toolCalls({ tool, path: written }: ToolNeed, isScoped: boolean, list: Rule[], at: Surroundings): ModelCall[] {
  const file = written && path.resolve(at.cwd, fillPlaceholders(written).replace(/\/$/, '/file'));
  if (file && !/^[~$]/.test(written) && isWithin(at.cwd, file) && !existsSync(file)) return newFileCalls(tool, [file]);
  const standIn = standInOf(tool);
  if (standIn) return [{ name: `mcp__${standIn.join('__')}`, input: {} }];
  const probe = probeOf(tool, isScoped ? 'within-scope' : 'listed', list, at);
  return probe ? [probe] : [];
}
