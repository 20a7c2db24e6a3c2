import { inlineCommands } from '../../../claude/inline-commands.ts';
import { formatRule } from '../../../claude/permissions.ts';
import { canRunAnything } from '../../../claude/scopes.ts';
import { count, listed } from '../../../text/words.ts';
import { forked, SKILL, skillWith } from '../support/example.ts';
import type { CheckRule } from '../support/rule.ts';
import { at } from '../support/sandbox.ts';

export const runsOutsideSandbox: CheckRule = {
  id: 'runs-outside-sandbox',
  summary: 'Commands that no sandbox holds',
  details: `\`\` !\`command\` \`\` lines run before the fork. So do those of a skill that the fork calls, unless Bash is denied.
A scope such as \`Bash(python:*)\` holds, yet runs any program.`,
  severity: 'info',
  example: {
    files: { ...forked(['tools: Read']), [SKILL]: `${skillWith('context: fork', 'agent: reader')}!\`git status\`\n` },
  },
  *skill(sandbox) {
    const { skill, tools, denied, list = [] } = sandbox;
    if (!tools) return;
    const commands = inlineCommands(skill.text, true);
    if (commands[0]) {
      const message = `Claude Code runs ${count(commands.length, '"!" command')} before the fork, outside its sandbox.`;
      yield { file: skill, line: commands[0].line, message, help: 'Review that as you would a script.' };
    }
    if (tools.includes('Skill') && !tools.includes('Bash') && !denied.includes('Bash')) {
      const message = 'The fork can call other skills, whose "!" commands run outside its sandbox.';
      yield { ...at(sandbox, 'agent'), message, help: 'Add Bash to "disallowed-tools".' };
    }
    const broad = tools.includes('Bash') ? list.filter(canRunAnything).map(formatRule) : [];
    if (broad.length > 0) {
      const help = 'Name the script or the subcommand in the scope.';
      yield { ...at(sandbox, 'allowed-tools'), message: `${listed(broad)} can run any program.`, help };
    }
  },
};
