// Drives the command line through a real terminal, 80 columns wide.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN, folder } from './trees.js';

const PATIENCE_MS = 30_000;

export function openTerminal(cwd, args) {
  const socket = join(folder(), 'tmux');
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, LC_ALL: 'C.UTF-8' };
  const tmux = (...words) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...words], { env, encoding: 'utf8' });
  const script = '"$@"; echo "[exit $?]"; sleep 60';
  tmux(
    'new-session',
    '-d',
    '-x',
    '80',
    '-y',
    '24',
    '-c',
    cwd,
    'sh',
    '-c',
    script,
    'sh',
    process.execPath,
    BIN,
    ...args,
  );
  const screen = (...flags) => tmux('capture-pane', '-p', '-J', '-S', '-', ...flags);

  async function waitFor(pattern) {
    for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await sleep(40)) {
      if (pattern.test(screen())) return;
    }
    const text = screen();
    tmux('kill-server');
    throw new Error(`${pattern} never showed:\n${text}`);
  }

  return {
    screen,
    waitFor,
    /** Waits until `question` is the open one, then presses keys. `{ text }` is typed as it stands. */
    async answer(question, ...keys) {
      await waitFor(new RegExp(`^\\? .*${question.source}.*› ?[^\\n]*$(?![^]*^[✔?] )`, 'm'));
      for (const key of keys) {
        const before = screen();
        tmux('send-keys', ...(key.text === undefined ? [key] : ['-l', '--', key.text]));
        // One key at a time, as a person would: the next question must be listening before its keys come.
        for (let tries = 0; tries < 100 && screen() === before; tries++) await sleep(20);
      }
    },
    /** Waits for the command to end. */
    async finish() {
      await waitFor(/\[exit \d+\]/);
      const text = screen();
      const coloured = screen('-e');
      tmux('kill-server');
      return { status: Number(/\[exit (\d+)\]/.exec(text)[1]), text, coloured };
    },
  };
}

export const typed = (text) => [{ text }, 'Enter'];
