import { spawnSync } from 'node:child_process';
import { encode } from '../text/bytes.ts';

const COMMAND_NOT_FOUND = 127;
/** Keeps colours, and says how to get on to the question. */
const LESS_OPTIONS = '-R -Ps q to go on\\, Space for more$';

/** Shows the text in the user's pager and waits for it. Returns false if there is none. */
export function page(text: string, output: NodeJS.WriteStream & { fd: number }): boolean {
  const { PAGER = 'less', LESS = LESS_OPTIONS, TERM } = process.env;
  if (PAGER.trim() === '' || TERM === 'dumb') return false;
  const { status } = spawnSync(PAGER, {
    shell: true,
    input: encode(text),
    stdio: ['pipe', output.fd, 'ignore'],
    env: { ...process.env, LESS },
  });
  return status !== COMMAND_NOT_FOUND && !(process.platform === 'win32' && status === 1);
}
