import path from 'node:path';
import { quote, refuse } from '../core/refusal.ts';
import { grantsWhole, type Restriction, scopesOf } from '../core/restriction.ts';
import { pathMatches } from './path-rule.ts';
import { includesProtected } from './protected.ts';
import { destinations } from './resolve.ts';

export interface Access {
  verb: 'read' | 'search' | 'list' | 'write';
  /** The tools whose rules grant it. */
  tools: string[];
}

export function mayAccessAll({ tools }: Access, restriction: Restriction): boolean {
  return grantsWhole(restriction, ...tools);
}

export function checkAccess(access: Access, name: string, folder: string, restriction: Restriction): void {
  if (access.verb === 'write') checkUnprotected(name, folder, restriction);
  if (mayAccessAll(access, restriction)) return;

  // A path given to Read also governs Grep and Glob, and one given to Edit every tool that writes.
  const scopes = scopesOf(restriction, ...access.tools, access.verb === 'write' ? 'Edit' : 'Read');
  for (const real of destinations(name, folder)) {
    if (!scopes.some((scope) => pathMatches(scope, real, restriction))) {
      refuse(`no rule lets this skill ${access.verb} ${quote(real)}`);
    }
  }
}

export function checkUnprotected(name: string, folder: string, restriction: Restriction): void {
  const files = [path.resolve(folder, name), ...destinations(name, folder)];
  if (includesProtected(files, restriction)) {
    refuse(`${quote(name)} is part of the sandbox itself, which no rule lets a skill change`);
  }
}
