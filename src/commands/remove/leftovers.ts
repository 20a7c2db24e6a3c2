// Reads the tree as a removal leaves it, and names all that still is, or may be, the tool's work.
import path from 'node:path';
import type { Draft } from '../../../transforms/draft.ts';
import { bodyStartOf, declaredString, declaredValue, fieldOf, lineOf } from '../../claude/frontmatter.ts';
import { denyListKey } from '../../claude/keys.ts';
import type { Place } from '../../claude/types.ts';
import { denialsOf } from '../../model/declaration.ts';
import { hasConfinementNotice } from '../../model/mechanisms/fork.ts';
import { ownershipOf, whyOwnerIsUnseen } from '../../model/mechanisms/generated-agent.ts';
import { guardFilesOf } from '../../model/mechanisms/guard-files.ts';
import { namesGuard } from '../../model/mechanisms/hooks.ts';
import type { Finding } from '../../plan/plan.ts';
import { lineAt } from '../../text/edits.ts';
import { relativePath } from '../../text/paths.ts';
import { type Workspace, withChanges } from '../../workspace/workspace.ts';
import { withVersions } from '../migrate/plugins.ts';
import { guardUserIn, type Removal } from './plan-removal.ts';

const SEVERITIES = { failed: 'error', kept: 'warning', 'not-restored': 'info' } as const;

function finding(rule: keyof typeof SEVERITIES, file: { path: string }, message: string, line = 1): Finding {
  return { rule, severity: SEVERITIES[rule], path: file.path, line, message };
}

export function leftoversOf({ plan, drafts, cleared }: Removal, workspace: Workspace): Finding[] {
  const after = withChanges(workspace, plan.changes);
  const skills = new Map(after.skills.map((skill) => [skill.path, skill]));
  const [chosen, folders] = [drafts.map(({ declared }) => declared.skill.path), cleared.map((it) => it.agentsDir)];
  const agents = [...ownershipOf(after).all.values()].filter(
    ({ agent, owner }) => chosen.includes(owner) || folders.includes(path.dirname(agent.path)),
  );
  const versions = withVersions(plan, workspace, false).findings;
  return [
    ...workspace.unreadable.map((folder) => finding('failed', folder, `The folder cannot be read: ${folder.cause}.`)),
    ...drafts.flatMap((draft) => [...inSkill(draft, skills.get(draft.declared.skill.path))]),
    ...agents.map((generated) => {
      const user = ownershipOf(after).users.get(generated.agent.path)?.[0]?.path ?? generated.owner;
      const unseen = whyOwnerIsUnseen(generated, after);
      const cause = `${relativePath(plan.cwd, user)} may still need it${unseen ? `: ${unseen}` : ''}.`;
      return finding(
        'kept',
        generated.agent,
        generated.isEdited ? 'It was edited, or a later release wrote it.' : cause,
      );
    }),
    ...after.places.flatMap((place) => (folders.includes(place.agentsDir) ? inPlace(place, after) : [])),
    ...versions.map((pin) =>
      finding('not-restored', pin, 'If --bump raised the version, that stays. Raise it to release the removal.'),
    ),
  ];
}

function* inSkill({ declared, decision, edits, policies }: Draft, after = declared.skill): Generator<Finding> {
  const { skill, choice, wasForked, recalled } = declared;
  const head = after.text.slice(0, bodyStartOf(after));
  const denials = denialsOf(declared);
  const isEdited =
    wasForked || denials.ours.length > 0 || /# (?:Confined by )?skill-migrate /.test(head) || namesGuard(head);
  if (decision.isFrozen) {
    if (isEdited || recalled) yield finding('failed', skill, decision.reason, decision.line);
    return;
  }
  if (decision.isReadOnly) {
    if (isEdited) yield finding('kept', skill, 'A link leads to it from this tree. Run "remove" where it lives.');
    return;
  }
  const on = (rule: keyof typeof SEVERITIES, key: string, message: string): Finding =>
    finding(rule, skill, message, lineOf(skill, key));
  if (namesGuard(JSON.stringify(declaredValue(after, 'hooks'))))
    yield on('kept', 'hooks', 'Its hooks were edited. Delete those that run the guard: without it they fail.');
  if (denials.lookalike.length > 0)
    yield on('kept', denyListKey(skill), 'Its deny list looks like ours, but nothing proves that it is.');
  else if (/^\s*# skill-migrate /m.test(head))
    yield finding('kept', skill, 'A "# skill-migrate" comment was edited, or a later release wrote it.');
  if (edits.length + policies.length === 0) return;

  if (declaredString(skill, 'model'))
    yield on('not-restored', 'model', 'If --force-model set its "model", that stays.');
  if (!choice.confineTo || edits.length === 0) return;
  if (fieldOf(skill, 'allowed-tools'))
    yield on('not-restored', 'allowed-tools', 'What "sandbox" cut from "allowed-tools" is not approved again.');
  if (hasConfinementNotice(skill) && !fieldOf(after, 'agent'))
    yield on('not-restored', 'agent', 'If it had a fork of its own before "sandbox --agent", that is gone too.');
  const disabled = skill.text.search(/\(not run\) `|^# hooks:/m);
  if (disabled !== -1)
    yield finding('not-restored', skill, 'What --strip-commands disabled stays so.', lineAt(skill.text, disabled));
}

function inPlace(place: Place, after: Workspace): Finding[] {
  const files = guardFilesOf(place).filter(({ state }) => state !== 'missing');
  const user = guardUserIn(place, after);
  const settings = place.hookSettings;
  if (!user && files.length === 0 && settings && namesGuard(settings.text))
    return [finding('kept', settings, 'It still names the guard, which is gone. Take that out yourself.')];
  if (!user) return files.map((file) => finding('kept', file, 'It was edited, or files out of sight may need it.'));
  return [
    finding(
      'kept',
      user,
      'It needs the guard, so that stays too, with its hooks. Delete it and run again to remove all.',
    ),
  ];
}
