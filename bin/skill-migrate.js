#!/usr/bin/env node
import module from 'node:module';

// From Node 22 on. It covers only what is loaded after it.
module.enableCompileCache?.();
const { main } = await import('../dist/cli.js');
process.exitCode = await main(process.argv.slice(2));
