import path from 'node:path';
import { quote, Refusal, refuse } from '../core/refusal.ts';
import { grantsWhole, type Restriction, scopesOf } from '../core/restriction.ts';
import { isOwnFile } from './own-files.ts';
import { pathMatches } from './path-rule.ts';
import { includesProtected, steersGit } from './protected.ts';
import { destinations } from './resolve.ts';

export interface Access {
  verb: 'read' | 'search' | 'list' | 'write';
  /** The tools whose rules grant it. */
  tools: string[];
}

/** The call would change the sandbox itself, so no wider list would let it pass. */
export class ProtectedRefusal extends Refusal {
  constructor(name: string) {
    super(`${quote(name)} is part of the sandbox itself, which no rule lets a skill change`);
  }
}

export function mayAccessAll(access: Access, restriction: Restriction): boolean {
  const isFree = access.verb !== 'write' && restriction.readsFreely && scopesFor(access, restriction).length === 0;
  return isFree || grantsWhole(restriction, ...access.tools);
}

/** A path given to Read also governs Grep and Glob, and one given to Edit every tool that writes. */
export function scopesFor({ verb, tools }: Access, restriction: Restriction): string[] {
  return scopesOf(restriction, ...tools, verb === 'write' ? 'Edit' : 'Read');
}

export function checkAccess(access: Access, name: string, folder: string, restriction: Restriction): void {
  const isWrite = access.verb === 'write';
  if (isWrite) checkUnprotected(name, folder, restriction);
  if (isWrite && runsGitWithoutRule(restriction) && destinations(name, folder).some(steersGit)) {
    refuse(`${quote(name)} tells git which programs to run`);
  }
  if (mayAccessAll(access, restriction)) return;

  const scopes = scopesFor(access, restriction);
  for (const real of destinations(name, folder)) {
    if (scopes.some((scope) => pathMatches(scope, real, restriction))) continue;
    if (isWrite || !isOwnFile(real, restriction)) refuse(`no rule lets this skill ${access.verb} ${quote(real)}`);
  }
}

export function checkUnprotected(name: string, folder: string, restriction: Restriction): void {
  const files = [path.resolve(folder, name), ...destinations(name, folder)];
  if (includesProtected(files, restriction)) throw new ProtectedRefusal(name);
}

/** Read-only git needs no rule under a scoped Bash, and stays read-only only while its settings cannot be written. */
function runsGitWithoutRule(restriction: Restriction): boolean {
  return !restriction.isConfined && !grantsWhole(restriction, 'Bash') && scopesOf(restriction, 'Bash').length > 0;
}
