// Runs the tests that need a real Claude Code. Arguments pick files: `npm run test:client -- facts`.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { availableParallelism, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { mapConcurrently } from '../../src/verify/concurrency.ts';
import { install, versions } from './clients.js';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const LOOPBACK_UP = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

/** The `unshare` arguments that leave a command only loopback: as root, else through a user namespace. */
function findIsolation() {
  return [['--net'], ['--net', '--map-root-user']]
    .map((flags) => [...flags, ...LOOPBACK_UP])
    .find((args) => spawnSync('unshare', [...args, 'true']).status === 0);
}

function isOffline() {
  return Object.values(networkInterfaces()).every((addresses) => addresses.every(({ internal }) => internal));
}

async function runFile(file) {
  const child = spawn(process.execPath, ['--import', 'tsx', join(HERE, file)], {
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const count = (label) => Number(output.match(new RegExp(`^ +${label}: +(\\d+)$`, 'm'))?.[1] ?? Number.NaN);
  const passed = count('Passed') || 0;
  // A file that crashes, or never calls `test.run()`, prints no totals.
  const failed = Number.isNaN(count('Total')) ? 1 : Math.max(count('Total') - passed, status === 0 ? 0 : 1);
  console.log(failed > 0 ? `FAIL ${file}\n${output}` : `ok   ${file} (${passed})`);
  return { passed, failed };
}

versions.forEach(install);

if (!isOffline()) {
  const isolation = findIsolation();
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  if (isolation) process.exit(spawnSync('unshare', [...isolation, ...self], { stdio: 'inherit' }).status ?? 1);
  console.error('No network namespace can be made here, so the clients run with the network up.');
}

const filters = process.argv.slice(2);
const files = readdirSync(HERE)
  .filter((file) => file.endsWith('.test.js'))
  .filter((file) => filters.length === 0 || filters.some((filter) => file.includes(filter)));
console.log(`Claude Code ${versions.join(', ')}`);
const results = await mapConcurrently(files, availableParallelism(), runFile);
const [passed, failed] = ['passed', 'failed'].map((key) => results.reduce((sum, result) => sum + result[key], 0));
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
