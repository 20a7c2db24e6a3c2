// Makes a chosen write to the disk go wrong, from outside the product.
import fs from 'node:fs';

const WRITES = ['mkdir', 'open', 'writeFile', 'fchown', 'fchmod', 'fsync', 'rename', 'rm', 'rmdir'];

/**
 * Calls `onWrite(step, name, args)` before each call that changes the disk, counting from 1. It may throw in the
 * call's place. Returns the function that ends this.
 */
export function interceptWrites(onWrite) {
  const originals = { ...fs };
  let [step, depth] = [0, 0];
  for (const name of WRITES.map((verb) => `${verb}Sync`)) {
    fs[name] = (...args) => {
      // Node builds some of these calls from others.
      const isStep = depth === 0 && !(name === 'openSync' && args[1] !== 'wx');
      depth++;
      try {
        if (isStep) onWrite(++step, name, args);
        return originals[name](...args);
      } finally {
        depth--;
      }
    };
  }
  return () => {
    for (const verb of WRITES) fs[`${verb}Sync`] = originals[`${verb}Sync`];
  };
}

/** What a write leaves when it is cut off. */
function writeHalf(name, [file, data]) {
  if (name === 'writeFileSync') fs.writeFileSync(file, data.slice(0, data.length / 2));
}

function fail(code, cause) {
  throw Object.assign(new Error(`${code}: ${cause}, write`), { code });
}

/** Each takes the step at which to strike, and returns an `onWrite`. */
export const FAULTS = {
  'one failed call': (at) => (step) => step === at && fail('EIO', 'i/o error'),
  'a full disk': (at) => (step, name, args) => {
    if (step < at || name.startsWith('rm')) return;
    writeHalf(name, args);
    fail('ENOSPC', 'no space left on device');
  },
  // To the disk this is a kill: not even the cleaning up gets through.
  'a disk that turns read-only': (at) => (step, name, args) => {
    if (step === at) writeHalf(name, args);
    if (step >= at) fail('EROFS', 'read-only file system');
  },
  SIGKILL: (at) => (step, name, args) => {
    if (step !== at) return;
    writeHalf(name, args);
    process.kill(process.pid, 'SIGKILL');
  },
  SIGSTOP: (at) => (step) => {
    if (step !== at) return;
    fs.writeSync(2, 'stopping\n');
    process.kill(process.pid, 'SIGSTOP');
  },
};

/** The environment in which the command line meets a fault. */
export const withFault = (fault, step) => ({ NODE_OPTIONS: `--import=${import.meta.url}`, FAULT: fault, STEP: step });

if (process.env.FAULT) interceptWrites(FAULTS[process.env.FAULT](Number(process.env.STEP)));
