import fs from 'node:fs';
import { join } from 'node:path';

const WORDS =
  `account branch cache client column commit config cursor digest endpoint event field filter fixture header index
journal layout ledger lock manifest message metric module order packet parser payload policy queue record release request
route schema session shard signal snapshot socket stream table token trace upload version widget worker`.split(/\s+/);

/** The ways in which real skills write their lists, a scoped one and a loose header among them. */
const LISTS = [
  'allowed-tools: Read, Grep, Glob',
  'allowed-tools: Read, Write, Edit, Bash',
  'allowed-tools:\n  - Read\n  - Grep\n  - Bash',
  'allowed-tools: [Read, Glob, WebFetch]',
  'allowed-tools: Read, Bash(git diff:*), Bash(git log:*)',
  'allowed-tools: Read, Edit, AskUserQuestion',
  'argument-hint: [file] [depth]\nallowed-tools: Read, Grep',
];
const BODY_BYTES = 4800;

/** Writes `count` different skills of about 5 KB below `root`, the same ones every time. */
export function generateSkills(root, count) {
  let seed = 1;
  const word = () => {
    seed = (seed * 48271) % 2147483647;
    return WORDS[seed % WORDS.length];
  };
  const words = (length) => Array.from({ length }, word).join(' ');
  for (let index = 0; index < count; index++) {
    const name = `audit-${word()}-${index}`;
    // One character beyond Latin-1 doubles a string's size in memory, and most real skills have one.
    let body = `# Audit ${index}\n\nAudit $ARGUMENTS → report.\n`;
    for (let step = 1; body.length < BODY_BYTES; step++) {
      body += `\n## Step ${step}\n\nCompare the ${words(30)}.\n\n- Check the \`${word()}\` ${words(8)}\n- Note the ${words(10)}\n`;
    }
    const header = `name: ${name}\ndescription: Use when auditing the ${words(8)} of service ${index}\n${LISTS[index % LISTS.length]}`;
    const folder = join(root, '.claude/skills', name);
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(join(folder, 'SKILL.md'), `---\n${header}\n---\n${body}`);
  }
  return root;
}
