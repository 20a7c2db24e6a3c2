import { remark } from '../../../transforms/notes.ts';
import { groupBy } from '../../base/collections.ts';
import { readJson } from '../../claude/plugins.ts';
import type { Place, Plugin, SupportFile } from '../../claude/types.ts';
import type { Finding, Plan } from '../../plan/plan.ts';
import { bomLength } from '../../text/bytes.ts';
import type { Change } from '../../text/edits.ts';
import { replaceJson, valueAt } from '../../text/json.ts';
import { ancestors, isWithin } from '../../text/paths.ts';
import type { Workspace } from '../../workspace/workspace.ts';

/** What the maintainer of a collection or a plugin would not guess from the diff. */
export function* placeNotes(places: ReadonlySet<Place>, changes: readonly Change[]): Generator<Finding> {
  const install =
    'Install these agents with their skills, and any guard in the hooks folder beside them. A skill without its agent has only its deny list.';
  for (const { kind, agentsDir } of places)
    if (kind === 'collection') yield remark('install-agent', agentsDir, 1, install);
  for (const { plugin, hookSettings, base } of places) {
    if (!plugin) continue;
    if (!plugin.hasOwnManifest && plugin.entries.length === 0 && changes.some(({ path }) => isWithin(base, path))) {
      const message = `Its skills find their agents only where it is installed as "${plugin.name}". Give it a .claude-plugin/plugin.json with its name, and run again.`;
      yield remark('plugin-unnamed', base, 1, message);
    }
    const hooks = changes.find(({ path }) => path === hookSettings?.path);
    if (hooks?.after && bomLength(hooks.before ?? '') > bomLength(hooks.after))
      yield remark('hooks-revived', hooks.path, 1, 'Its byte order mark is removed, so all its hooks now run.');
  }
}

const SEMVER = /^(v?\d+\.\d+\.\d+)(-[\w.-]+)?(\+[\w.-]+)?$/;

/** A `version` in a `plugin.json` or in a marketplace's entry. */
interface Pin {
  file: SupportFile;
  at: (string | number)[];
  version: string;
}

/**
 * Users of a plugin that has a version get a change only when that is raised. This raises it for each changed
 * plugin if `bump` is set, and else names the plugin.
 */
export function withVersions(plan: Plan, workspace: Workspace, bump: boolean): Plan {
  const byPath = new Map(plan.changes.map((change) => [change.path, change]));
  const findings = changedPlugins(workspace, plan.changes).flatMap((plugin) => {
    const pins = pinsOf(plugin);
    if (!bump) return pins[0] ? reminder(plugin, pins[0]) : [];
    return pins.flatMap(({ file, at, version }) => {
      const raised = raise(version);
      if (!raised || file.problem) {
        const cause = file.problem ?? `"${version}" is not of the form 1.2.3`;
        return remark('not-bumped', file.path, 1, `Raise the version of ${plugin.name} yourself: ${cause}.`);
      }
      const change = byPath.get(file.path) ?? { path: file.path, before: file.text, after: file.text };
      byPath.set(file.path, { ...change, after: replaceJson(change.after ?? '', at, raised) });
      return [];
    });
  });
  return { ...plan, changes: [...byPath.values()], findings: [...plan.findings, ...findings] };
}

function reminder({ name }: Plugin, { file }: Pin): Finding {
  return { ...remark('plugin-version', file.path, 1, `Raise "version" to release ${name}.`), plugin: name };
}

/** A skill belongs to the plugins that load it, and any other file to those of the nearest place around it. */
function changedPlugins({ places, skills }: Workspace, changes: readonly Change[]): Plugin[] {
  const byBase = groupBy(places, ({ base }) => base);
  const loaders = new Map(skills.map((skill) => [skill.path, [skill.place, ...skill.otherPlaces]]));
  const around = (file: string) => byBase.get(ancestors(file).find((folder) => byBase.has(folder)) ?? '');
  const changed = changes.flatMap(({ path }) => loaders.get(path) ?? around(path) ?? []);
  return [...new Set(changed.flatMap(({ plugin }) => plugin ?? []))];
}

function pinsOf({ manifest, hasOwnManifest, entries, remoteEntries = [] }: Plugin): Pin[] {
  return [...(hasOwnManifest ? [{ file: manifest, at: [] }] : []), ...entries, ...remoteEntries].flatMap(
    ({ file, at: above }) => {
      const at = [...above, 'version'];
      const version = valueAt(readJson(file).value, ...at);
      return typeof version === 'string' ? { file, at, version } : [];
    },
  );
}

/** The next patch version. A prerelease stays one, as dropping its suffix would declare it finished. */
function raise(version: string): string | undefined {
  const [, core, prerelease, build = ''] = SEMVER.exec(version) ?? [];
  if (!core) return undefined;
  const next = (text: string): string => text.replace(/\d+$/, (number) => String(BigInt(number) + 1n));
  if (!prerelease) return next(core) + build;
  return core + (/[.-]\d+$/.test(prerelease) ? next(prerelease) : `${prerelease}.1`) + build;
}
