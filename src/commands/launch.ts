import fs from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Script } from 'node:vm';
import { packagePath, readPackageFile } from '../base/package.ts';

/** Named for the one engine that can use it. Any other compiles the source, as it would anyway. */
const CACHE = packagePath(`dist/cli-${process.versions.v8}-${process.platform}-${process.arch}.cache`);
const BUNDLE = 'dist/cli.cjs';

export function launch(args: string[]): Promise<number> {
  const { main } = loadCommandLine();
  // V8 would let garbage grow past the size of all skills before it cleared any. Set earlier, this voids the cache.
  createRequire(import.meta.url)('node:v8').setFlagsFromString('--heap-growing-percent=20');
  return main(args);
}

/** Compiling takes over a third of a small run, so the build leaves V8's compiled form beside the bundle. */
export function loadCommandLine(): { main: typeof import('./main.ts').main; saveCache(): void } {
  const filename = packagePath(BUNDLE);
  const cachedData = fs.existsSync(CACHE) ? fs.readFileSync(CACHE) : undefined;
  const script = new Script(`(function (module, require, moduleUrl) {${readPackageFile(BUNDLE)}\n})`, {
    filename,
    cachedData,
  });
  const module = { exports: {} as typeof import('./main.ts') };
  script.runInThisContext()(module, createRequire(filename), pathToFileURL(filename).href);
  return { main: module.exports.main, saveCache: () => fs.writeFileSync(CACHE, script.createCachedData()) };
}
