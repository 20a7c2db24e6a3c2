// Sets `verify` beside as many starts of the client that only invoke a skill.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { mapConcurrently } from '../../src/commands/verify/concurrency.ts';
import { claimsOf } from '../../src/commands/verify/trial/claim.ts';
import { startsOf } from '../../src/commands/verify/trial/starts.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import { clientOf, install, NEWEST } from '../client/clients.js';
import { runSession } from '../client/session.js';
import { generateSkills } from './generate.js';

const BIN = join(import.meta.dirname, '../../bin/skill-migrate.js');
export const SKILLS = Number(process.env.SKILLS ?? 28);

/** A row for each strategy: the seconds of `verify`, its starts of the client, and the seconds of as many bare ones. */
export async function measureVerify(scratch, env) {
  install(NEWEST);
  const client = clientOf(NEWEST);
  const rows = [];
  for (const strategy of ['fork', 'guard']) {
    const cwd = generateSkills(fs.mkdtempSync(join(scratch, 'verify-')), SKILLS);
    const run = (...args) => spawnSync(process.execPath, [BIN, ...args], { cwd, env });
    execFileSync('git', ['init', '--quiet', cwd]);
    run('--yes', '--strategy', strategy);
    const workspace = readWorkspace({ cwd });
    const starts = workspace.skills.flatMap((skill) =>
      claimsOf(skill, workspace)
        .flatMap(startsOf)
        .map(() => skill),
    );
    const bareStart = ({ id }) => {
      const home = fs.mkdtempSync(join(scratch, 'home-'));
      return runSession(client, { cwd, home, skill: id, via: 'slash', marker: '## Step 1', calls: () => [] });
    };
    const verify = await secondsOf(() => run('verify', '--claude', client.path));
    const bare = await secondsOf(() => mapConcurrently(starts, availableParallelism(), bareStart));
    rows.push([strategy, verify.toFixed(1), starts.length, bare.toFixed(1), `${(verify / bare).toFixed(2)}×`]);
  }
  return rows;
}

async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}
