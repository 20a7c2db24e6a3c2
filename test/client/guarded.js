import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { MOD_NAMES } from '../../src/policy/guard-layout.ts';
import { SINCE } from '../../src/policy/versions.ts';
import { installGuard, LIST, skillText } from '../guard/wiring.js';
import { folder, migrate, onEachClient, put, tree } from './harness.js';
import { canMount, underPolicy } from './managed.js';

export * from './harness.js';

/** Declares a test for each client that can restrict an unforked skill. */
export const onGuardClients = (test, name, body) => onEachClient(test, name, body, { since: SINCE.guard });

let withoutNode;

/** A PATH with all of the system's programs but Node. */
export function pathWithoutNode() {
  if (withoutNode) return withoutNode;
  withoutNode = folder();
  for (const name of readdirSync('/usr/bin').filter((name) => !/^node(js)?$/.test(name)))
    symlinkSync(join('/usr/bin', name), join(withoutNode, name));
  return withoutNode;
}

/** Each leaves only one of the guard's hosts able to run. */
export const withMod = (client) => ({ ...client, host: 'mod', env: { PATH: pathWithoutNode() } });
export function withHook(client) {
  const pluginConfigs = { 'cc-plugin-sec-default@builtin': { options: { allowManagedModsOnly: true } } };
  const policy = { 'managed-settings.json': { pluginConfigs } };
  if (canMount) return { ...client, host: 'hook', path: underPolicy(policy, client.path) };
  const enabledPlugins = Object.fromEntries(Object.values(MOD_NAMES).map((name) => [`${name}@skills-dir`, false]));
  return { ...client, host: 'hook', flags: ['--settings', JSON.stringify({ enabledPlugins })] };
}

export const onModClients = (test, name, body) => onEachClient(test, name, body, { since: SINCE.guardMod });

/** Declares one test for the mod and one for the hook, which must give the same verdicts. */
export function onEachHost(test, name, body) {
  onModClients(test, `${name} [mod]`, (client) => body(withMod(client)));
  onGuardClients(test, `${name} [hook]`, (client) => body(withHook(client)));
}

/** Writes the skills into `base`, and guards them with the command line. Their other terms go into its config. */
export function guardSkills(root, base, skills, { flags = [], home } = {}) {
  const choices = {};
  for (const [name, { allow = LIST, alias, file, ...choice }] of Object.entries(skills)) {
    const frontmatter = [...(alias ? [`name: ${alias}`] : []), `allowed-tools: ${allow.join(', ')}`];
    put(base, { [file ?? `skills/${name}/SKILL.md`]: skillText(frontmatter) });
    choices[name] = { lasts: 'turn', ...choice };
  }
  put(home ? base : join(root, '.claude'), { 'skill-migrate.yaml': { version: 1, skills: choices } });
  migrate(root, ['--strategy', 'guard', ...flags], { home });
  return root;
}

export function guardedProject(skills) {
  const root = tree({});
  return guardSkills(root, join(root, '.claude'), skills);
}

/** For terms that the migration does not choose by itself. */
export function wiredProject(skills, options) {
  const root = tree({});
  installGuard(join(root, '.claude'), 'project', { skills, ...options });
  return root;
}
