import path from 'node:path';
import { cached } from '../base/cached.ts';
import { groupBy } from '../base/group-by.ts';
import { type MarkdownFile, readFrontmatter, withText } from '../claude/frontmatter.ts';
import { withAgentListText } from '../claude/plugins.ts';
import type { Agent, Place, Plugin, SupportFile } from '../claude/types.ts';
import type { Change } from '../text/change.ts';
import { isWithin } from '../text/paths.ts';
import type { Workspace } from './workspace.ts';

/** The workspace as it would be read once the changes were written. Nothing touches the disk. */
export function withChanges(workspace: Workspace, changes: readonly Change[]): Workspace {
  const texts = new Map(changes.map((change) => [change.path, change.after]));
  const edited = <File extends MarkdownFile>(file: File): File[] => {
    const text = texts.has(file.path) ? texts.get(file.path) : file.text;
    return text === undefined ? [] : [withText(file, text)];
  };
  const support = (file: SupportFile): SupportFile =>
    texts.has(file.path) ? { ...file, text: texts.get(file.path) } : file;
  const plugin = cached((old: Plugin): Plugin => {
    const text = old.agentList && texts.get(old.agentList.file.path);
    const entries = old.entries.map((entry) => ({ ...entry, file: support(entry.file) }));
    return { ...(text === undefined ? old : withAgentListText(old, text)), entries };
  });
  const created = changes.filter(({ before, path: file }) => before === undefined && file.endsWith('.json'));
  const createdPolicies = (old: Place): SupportFile[] => {
    const folder = old.policyFolder;
    return created
      .filter((change) => isWithin(folder, change.path))
      .map((change) => ({ path: change.path, text: change.after }));
  };
  const place = cached(
    (old: Place): Place => ({
      ...old,
      plugin: old.plugin && plugin(old.plugin),
      guard: support(old.guard),
      guardShell: support(old.guardShell),
      policyFiles: [
        ...old.policyFiles.map(support).filter(({ text, problem }) => text !== undefined || problem),
        ...createdPolicies(old),
      ],
      hookSettings: old.hookSettings && support(old.hookSettings),
    }),
  );

  const places = workspace.places.map(place);
  return {
    ...workspace,
    places,
    skills: workspace.skills
      .flatMap(edited)
      .map((skill) => ({ ...skill, place: place(skill.place), otherPlaces: skill.otherPlaces.map(place) })),
    agents: [
      ...workspace.agents
        .flatMap(edited)
        .map((agent) => (agent.plugin ? { ...agent, plugin: plugin(agent.plugin) } : agent)),
      ...createdAgents(places, changes),
    ],
  };
}

function createdAgents(places: readonly Place[], changes: readonly Change[]): Agent[] {
  const placesByFolder = groupBy(places, ({ agentsDir }) => agentsDir);
  return changes.flatMap(({ path: file, before, after: text }) => {
    const owners = placesByFolder.get(path.dirname(file));
    if (!owners || before !== undefined || text === undefined) return [];
    const frontmatter = readFrontmatter(text);
    return owners.map(({ kind, base, agentsDir, plugin }): Agent => {
      const folder = kind === 'collection' ? agentsDir : path.join(base, 'agents');
      const loadedAt = path.join(folder, path.basename(file));
      return { path: file, text, frontmatter, loadedAt, folder: plugin?.root ?? folder, kind, plugin };
    });
  });
}
