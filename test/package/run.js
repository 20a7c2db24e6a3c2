// Runs the tests that install the package as its users do. They need the npm registry.
import { join } from 'node:path';
import { runTestFiles } from '../support/runner.js';

// The tests get an empty home, but npm must still find its registry and its cache.
process.env.npm_config_userconfig ??= join(process.env.HOME, '.npmrc');
await runTestFiles([join(import.meta.dirname, 'install.test.js')]);
