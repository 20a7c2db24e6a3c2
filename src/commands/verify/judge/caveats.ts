import { declaredValue } from '../../../claude/frontmatter.ts';
import { hookGroups } from '../../../claude/hooks.ts';
import { inlineCommands } from '../../../claude/inline-commands.ts';
import { namesGuard } from '../../../enforcement/guard/commands.ts';
import { count } from '../../../text/words.ts';
import type { Claim } from '../trial/claim.ts';
import type { Observation } from '../trial/trial.ts';
import type { Remark } from './remarks.ts';

/** What stays open although the list holds. */
export function waysOut({ skill, rules = [] }: Claim, { tools }: Observation): Remark[] {
  const remarks: Remark[] = [];
  if (tools.includes('Agent') && rules.some(({ tool }) => tool === 'Agent')) {
    remarks.push({ rule: 'children-unrestricted', message: 'it can start agents, which its list does not bind' });
  }
  const commands = inlineCommands(skill.text, true);
  if (commands.length > 0) {
    const message = `Claude Code runs ${count(commands.length, '"!" line')} of its body outside the sandbox`;
    remarks.push({ rule: 'outside-the-sandbox', message });
  }
  return remarks;
}

/** A call that went through in the copy might have been stopped by a hook of the author's. */
export function hooksLeftOut({ skill, agents }: Claim): Remark[] {
  const groups = [skill, ...agents].flatMap((file) => hookGroups(declaredValue(file, 'hooks'), 'PreToolUse'));
  if (groups.every(({ hooks }) => hooks.every(({ command }) => namesGuard(command)))) return [];
  return [{ rule: 'left-out', message: 'its own PreToolUse hooks were not run, and might refuse such a call' }];
}
