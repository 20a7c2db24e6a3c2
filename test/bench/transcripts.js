// A project with one skill, and transcripts in which every call is that skill's and no two commands are the same.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { transcriptPath, turn } from '../support/transcripts.js';

const MEGABYTE = 1024 * 1024;
const OUTPUT = 'A line of what a tool gave back.\n'.repeat(300);

export function generateProject(project) {
  fs.mkdirSync(join(project, '.claude/commands'), { recursive: true });
  fs.writeFileSync(join(project, '.claude/commands/s.md'), '---\nallowed-tools: Read, Bash\n---\nShip $ARGUMENTS.\n');
  return fs.realpathSync(project);
}

/** Appends to one transcript until it has this size. A call and its result take about 10 KB. */
export function growTranscripts(home, project, megabytes) {
  const file = join(home, transcriptPath(project));
  fs.mkdirSync(dirname(file), { recursive: true });
  const descriptor = fs.openSync(file, 'a');
  for (let { size } = fs.fstatSync(descriptor); size < megabytes * MEGABYTE; ) {
    const calls = [
      { input: { command: `git log -n ${size} | head -20` } },
      { input: { command: `gh pr view ${size} && npm test` } },
      { name: 'Read', input: { file_path: `${project}/${size}.md` } },
      { name: 'Edit', input: { file_path: `${project}/${size}.md` } },
    ].map((call) => ({ ...call, content: OUTPUT }));
    size += fs.writeSync(descriptor, turn(project, 's', calls));
  }
  fs.closeSync(descriptor);
}
