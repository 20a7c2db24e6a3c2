import { relativePath } from '../../../text/paths.ts';
import { clipped } from '../../../text/words.ts';
import type { Omission } from '../copy/omission.ts';
import { type Claim, restsOnGuard } from '../trial/claim.ts';
import type { Stage } from '../trial/stage.ts';
import type { Trial } from '../trial/trial.ts';
import type { Remark } from './remarks.ts';

const CLAUSES: Record<Omission['kind'], (file: string, omission: Omission) => string> = {
  'unknown-guard': (file) => `the guard or its hook in ${file} is not as a release wrote it, so it was not run`,
  'prompt-hook': (file) => `the PermissionRequest hook in ${file} was not run, and may answer the guard's prompts`,
  'hook-variable': (file, { at }) =>
    `the variable ${at.at(-1)} in ${file} was left out, and may change how the guard runs`,
  'outside-path': (file) => `a path in ${file} leads outside its plugin, and was not followed`,
  frontmatter: (file) => `the hooks or servers of ${file} are written in a way that cannot be copied safely`,
};

/** What keeps the copy from standing for the original, for this skill. */
export function judgeOmissions(claim: Claim, trial: Trial, { omissions }: Pick<Stage, 'omissions'>): Remark[] {
  const matters: Record<Omission['kind'], boolean> = {
    'unknown-guard': restsOnGuard(claim),
    'hook-variable': restsOnGuard(claim),
    'prompt-hook': trial.observation?.calls.some(({ answer }) => answer === 'asked') ?? false,
    'outside-path': true,
    frontmatter: true,
  };
  const messages = omissions
    .filter(({ kind }) => matters[kind])
    .map((omission) => CLAUSES[omission.kind](relativePath(claim.skill.place.root, omission.file), omission));
  if (trial.installFailure !== undefined) {
    messages.push(`Claude Code does not install its plugin from the marketplace: ${lastWords(trial.installFailure)}`);
  }
  if (trial.serversLeftOut) {
    messages.push("its agent's MCP servers were not started, as a .mcp.json lies above the temporary folder");
  }
  return messages.map((message) => ({ rule: 'not-tested', message }));
}

export function lastWords(output: string): string {
  const line = output.trim().split('\n').at(-1) ?? '';
  return clipped(line.replace(/^(\w*Error:|✘) /, ''), 300);
}
