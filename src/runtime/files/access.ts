import path from 'node:path';
import { quote, refuse } from '../core/refusal.ts';
import { grantsWhole, type Sandbox, scopesOf } from '../core/restriction.ts';
import { pathMatches } from './path-rule.ts';
import { includesProtected } from './protected.ts';
import { destinations } from './resolve.ts';

export interface Access {
  verb: 'read' | 'search' | 'list' | 'write';
  /** The tools whose rules grant it. */
  tools: string[];
}

export function mayAccessAll({ tools }: Access, sandbox: Sandbox): boolean {
  return grantsWhole(sandbox, ...tools);
}

export function checkAccess(access: Access, name: string, folder: string, sandbox: Sandbox): void {
  if (access.verb === 'write') checkUnprotected(name, folder, sandbox);
  if (mayAccessAll(access, sandbox)) return;

  // A path given to Read also governs Grep and Glob, and one given to Edit every tool that writes.
  const scopes = scopesOf(sandbox, ...access.tools, access.verb === 'write' ? 'Edit' : 'Read');
  for (const real of destinations(name, folder)) {
    if (!scopes.some((scope) => pathMatches(scope, real, sandbox))) {
      refuse(`no rule lets this skill ${access.verb} ${quote(real)}`);
    }
  }
}

export function checkUnprotected(name: string, folder: string, sandbox: Sandbox): void {
  const files = [path.resolve(folder, name), ...destinations(name, folder)];
  if (includesProtected(files, sandbox)) {
    refuse(`${quote(name)} is part of the sandbox itself, which no rule lets a skill change`);
  }
}
