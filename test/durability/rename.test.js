// Windows is simulated: the platform's name is changed, and renames are refused as it refuses them.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { writeAtomically } from '../../src/plan/write.ts';
import { folder, read, snapshot } from '../support/trees.js';
import { interceptWrites } from './faults.js';

/** Replaces a file while its first `refusals` renames fail with `code`. */
function replace({ platform, code, refusals }) {
  const root = folder({ file: 'old' });
  const real = process.platform;
  const result = { tries: 0 };
  const restore = interceptWrites((_, call) => {
    if (call === 'renameSync' && ++result.tries <= refusals) throw Object.assign(new Error(code), { code });
  });
  Object.defineProperty(process, 'platform', { value: platform });
  try {
    writeAtomically(join(root, 'file'), 'new');
  } catch (error) {
    result.error = error.code;
  } finally {
    Object.defineProperty(process, 'platform', { value: real });
    restore();
  }
  assert.equal(Object.keys(snapshot(root)), ['file']);
  return { ...result, text: read(root, 'file') };
}

test('a rename that Windows refuses for a moment is tried again', () => {
  for (const code of ['EPERM', 'EACCES', 'EBUSY']) {
    assert.equal(replace({ platform: 'win32', code, refusals: 2 }), { tries: 3, text: 'new' });
  }
});

test('a lasting refusal is reported, and the file is as it was', () => {
  const result = replace({ platform: 'win32', code: 'EPERM', refusals: Infinity });
  assert.equal(result, { tries: 8, error: 'EPERM', text: 'old' });
});

test('another error, or another system, gets no second try', () => {
  assert.equal(replace({ platform: 'win32', code: 'EIO', refusals: 1 }), { tries: 1, error: 'EIO', text: 'old' });
  assert.equal(replace({ platform: 'linux', code: 'EPERM', refusals: 1 }), { tries: 1, error: 'EPERM', text: 'old' });
});

test.run();
