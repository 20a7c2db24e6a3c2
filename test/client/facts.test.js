import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { clientOf, versions } from './clients.js';
import { sections } from './facts/index.js';
import { folder, isAtLeast, NEWEST, OLDEST, observe, tree } from './harness.js';

/** Nothing, for a release between the pinned two when it is not known where the answer changed. */
function expectedOf({ expected: [oldest, newest], changedIn }, version) {
  if (oldest === newest || isAtLeast(version, changedIn ?? NEWEST)) return newest;
  return changedIn || version === OLDEST ? oldest : undefined;
}

async function measure({ files, homeFiles, startIn = '.', options, calls: callsIn, check, mayNotRun }, client) {
  const root = tree(files);
  const calls = callsIn?.(root) ?? [];
  const isPlugin = '.claude-plugin/plugin.json' in files;
  const seen = await observe(client, isPlugin ? tree() : join(root, startIn), isPlugin ? 'kit:s' : 's', {
    calls,
    home: folder(homeFiles),
    pluginDirs: isPlugin ? [root] : [],
    ...options,
  });
  if (!mayNotRun) assert.is(seen.run?.results.length, calls.length, `The skill did not run through:\n${seen.output}`);
  return check({ ...seen, root });
}

for (const { title, facts } of sections) {
  for (const fact of facts) {
    for (const version of versions) {
      const expected = expectedOf(fact, version);
      if (expected === undefined) continue;
      test(`${title}: ${fact.claim} [${version}]`, async () => {
        assert.is(await measure(fact, clientOf(version)), expected);
      });
    }
  }
}

test.run();
