import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { packagePath } from '../../src/base/package.ts';
import { COMMANDS } from '../../src/commands/definitions.ts';
import * as library from '../../src/index.ts';
import { plan } from '../support/plans.js';
import { cli, exists, folder, read } from '../support/trees.js';
import { drawRun, PICTURE } from './picture.js';

const ROOT = packagePath('');
const PAGES = [
  'README.md',
  ...fs
    .readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const blocks = (page, language) =>
  [...read(ROOT, page).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);

function example() {
  const root = folder();
  fs.cpSync(join(ROOT, 'docs/example'), root, { recursive: true });
  return root;
}

test("the README's diff is what the example gives", () => {
  const { stdout } = cli(example(), ['--dry-run', '--model', 'haiku']);
  for (const line of blocks('README.md', 'diff')[0].split('\n')) assert.match(stdout, line.replace(/….*/, ''));
});

test("the README's tour runs, one command after another", () => {
  const root = example();
  const commands = blocks('README.md', 'sh')
    .join('')
    .match(/(?<=^npx skill-migrate )[^#\n]*/gm);
  assert.ok(commands.length >= 6);
  // `verify` needs a real client, and has its own suite.
  for (const command of commands.filter((line) => !line.startsWith('verify'))) {
    const { status, stderr } = cli(root, command.trim().split(' '));
    assert.is(status, 0, `${command}: ${stderr}`);
  }
});

test('the manual names every flag and every export, and its config is valid', () => {
  const flags = COMMANDS.flatMap(({ options }) => Object.keys(options));
  assert.equal(
    flags.filter((flag) => !new RegExp(`--(no-)?${flag}\\b`).test(read(ROOT, 'docs/commands.md'))),
    [],
  );
  assert.equal(
    Object.keys(library).filter((name) => !read(ROOT, 'docs/library.md').includes(`\`${name}`)),
    [],
  );
  assert.not.throws(() => plan(folder({ '.claude/skill-migrate.yaml': blocks('docs/config.md', 'yaml')[0] })));
});

test('no link in the manual is dead, and the README lists every page', () => {
  for (const page of PAGES) {
    const links = [...read(ROOT, page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) =>
      join(dirname(page), target),
    );
    assert.equal(
      links.filter((target) => !exists(ROOT, target)),
      [],
      page,
    );
    if (page !== 'README.md') assert.match(read(ROOT, 'README.md'), `(${page})`);
  }
});

test("the README's picture is what a run shows", async () => {
  assert.fixture(fs.readFileSync(PICTURE, 'utf8'), await drawRun(), 'Out of step. Run: npx tsx test/cli/picture.js');
});

test.run();
