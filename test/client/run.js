// Runs the tests that need a real Claude Code. Arguments pick files: `npm run test:client -- facts`.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { runTestFiles } from '../support/runner.js';
import { EARLY_MODS, install, installCopilot, NODE_16, NODE_18, PWSH, versions } from './clients.js';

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

[...versions, ...EARLY_MODS].forEach(install);
installCopilot();

if (!isOffline()) {
  const isolation = findIsolation();
  const self = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  if (isolation) process.exit(spawnSync('unshare', [...isolation, ...self], { stdio: 'inherit' }).status ?? 1);
  console.error('No network namespace can be made here, so the clients run with the network up.');
}

console.log(`Claude Code ${versions.join(', ')}`);
if (PWSH) process.env.PWSH = PWSH;
const absent = [
  !PWSH && ['PowerShell', 'powershell.test.js', 'powershell-hooks.test.js', 'the PowerShell cases of copilot.test.js'],
  !(NODE_16 && NODE_18) && ['Node 16 and 18', 'old-node.test.js'],
].filter(Boolean);
for (const [program, ...tests] of absent)
  console.log(`Left out for want of ${program}, which .ci/run installs: ${tests.join(', ')}`);
const isLeftOut = (file) => absent.flat().includes(file);
const files = readdirSync(import.meta.dirname).filter((file) => file.endsWith('.test.js') && !isLeftOut(file));
await runTestFiles(files.map((file) => join(import.meta.dirname, file)));
