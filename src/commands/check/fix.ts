import { type Frontmatter, type MarkdownFile, readFrontmatter } from '../../claude/frontmatter.ts';
import type { Place } from '../../claude/types.ts';
import { type Change, changeOf, type Plan } from '../../plan/plan.ts';
import { supportOnDisk, withSupport } from '../../plan/support.ts';
import { applySplices } from '../../text/splice.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { type CheckFinding, diagnose } from './check.ts';
import type { Fix } from './support/rule.ts';
import { widenedFiles } from './widening.ts';

/** One repair may uncover the next. No chain of them is nearly this long. */
const MAX_PASSES = 12;

/** Plans every repair that has one right answer, until none is left. The findings are those before any repair. */
export function planFixes(workspace: Workspace): Omit<Plan, 'findings'> & { findings: CheckFinding[] } {
  let diagnoses = diagnose(workspace);
  const findings = diagnoses.map(({ finding }) => finding);
  const refused = new Set<string>();
  const places = new Set<Place>();
  let current = workspace;

  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const fixes = oneForEachFile(
      diagnoses.flatMap(({ fix }) => fix ?? []),
      refused,
    );
    if (fixes.length === 0) break;
    const { next, edited } = withFixes(current, fixes);
    const widened = widenedFiles(current, next);
    const harmful = edited.filter((edit) => isWorse(edit) || widened.has(edit.after.path));
    for (const { after } of harmful) refused.add(after.path);
    if (harmful.length > 0) continue;
    for (const { place } of fixes) if (place) places.add(place);
    current = next;
    diagnoses = diagnose(current);
  }

  const ofSupport = diagnoses.flatMap(({ fix }) => (fix && !fix.edits ? fix : []));
  for (const { place } of ofSupport) if (place) places.add(place);
  const agents = [
    ...ofSupport.flatMap(({ agent }) => agent ?? []),
    ...changesBetween(workspace.agents, current.agents),
  ];
  const changes = withSupport(workspace, {
    places,
    agents: [...new Map(agents.map((change) => [change.path, change])).values()],
    skills: changesBetween(workspace.skills, current.skills),
  });
  return { cwd: workspace.cwd, roots: workspace.roots, skills: [], findings, changes, needs: supportOnDisk(workspace) };
}

/** Offsets refer to the text as it is, so a file's second repair waits for the next pass. */
function oneForEachFile(fixes: readonly Fix[], refused: ReadonlySet<string>): Fix[] {
  const taken = new Set(refused);
  return fixes.filter(({ edits = [] }) => {
    if (edits.length === 0 || edits.some(({ file }) => taken.has(file.path))) return false;
    for (const { file } of edits) taken.add(file.path);
    return true;
  });
}

type Edited = { before: MarkdownFile; after: MarkdownFile };

function withFixes(workspace: Workspace, fixes: readonly Fix[]): { next: Workspace; edited: Edited[] } {
  const edited = fixes
    .flatMap(({ edits = [] }) => edits)
    .map(({ file, splices }): Edited => {
      const text = applySplices(file.text, splices);
      return { before: file, after: { path: file.path, text, frontmatter: readFrontmatter(text) } };
    });
  const byPath = new Map(edited.map(({ after }) => [after.path, after]));
  const updated = <File extends MarkdownFile>(file: File): File => ({ ...file, ...byPath.get(file.path) });
  return {
    next: { ...workspace, skills: workspace.skills.map(updated), agents: workspace.agents.map(updated) },
    edited,
  };
}

function isWorse({ before, after }: Edited): boolean {
  const health = ({ read, faults }: Frontmatter): number =>
    [read.oldest, read.newest, !faults.oldest, !faults.newest].filter(Boolean).length;
  return health(after.frontmatter) < health(before.frontmatter);
}

function changesBetween(before: readonly MarkdownFile[], after: readonly MarkdownFile[]): Change[] {
  return before.flatMap((file, index) => changeOf(file.path, file.text, after[index]?.text));
}
