import path from 'node:path';
import { apiEnvironment } from './environment.ts';
import { runProcess } from './process.ts';
import type { SessionOptions } from './session.ts';

/** Installs a plugin from a marketplace in a folder, as a user would. Gives what the client said if it would not. */
export async function installPlugin(
  { client, env, signal, ...launch }: Omit<SessionOptions, 'flags'>,
  origin: string,
  marketplace: string,
  name: string,
): Promise<string | undefined> {
  for (const args of [
    ['plugin', 'marketplace', 'add', marketplace],
    ['plugin', 'install', '--', name],
  ]) {
    const { succeeded, output } = await runProcess(client.path, {
      ...launch,
      args,
      env: { ...env, ...apiEnvironment(origin) },
      stop: signal ? [signal] : [],
    });
    signal?.throwIfAborted();
    if (!succeeded) return output.replaceAll(marketplace + path.sep, '').trim();
  }
  return undefined;
}
