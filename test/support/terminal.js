// Drives the command line through a real pseudo-terminal, which `script` from util-linux provides.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import xterm from '@xterm/headless';
import { BIN } from './trees.js';

const PATIENCE_MS = 30_000;
const KEYS = {
  Enter: '\r',
  Space: ' ',
  Up: '\x1b[A',
  Down: '\x1b[B',
  Left: '\x1b[D',
  'C-c': '\x03',
  'C-k': '\x0b',
  'C-u': '\x15',
  'C-w': '\x17',
  Escape: '\x1b',
};

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export function openTerminal(
  cwd,
  args,
  { pager = '', columns = 80, rows = 24, program = [process.execPath, BIN], ...options } = {},
) {
  const display = new xterm.Terminal({ cols: columns, rows, scrollback: 5000, allowProposedApi: true });
  const command = `stty cols ${columns} rows ${rows}; exec ${[...program, ...args].map(quote).join(' ')}`;
  const env = {
    PATH: process.env.PATH,
    HOME: process.env.HOME,
    TERM: 'xterm',
    SHELL: '/bin/sh',
    PAGER: pager,
    ...options.env,
  };
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], { cwd, env });
  const closed = once(child, 'close');
  let raw = '';
  child.stdout.setEncoding('utf8').on('data', (data) => {
    raw += data;
    display.write(data);
  });

  /** All that has been shown, with wrapped lines joined. */
  function screen() {
    const { active } = display.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));
    return lines.map((line) => (line.isWrapped ? '' : '\n') + line.translateToString(true)).join('');
  }

  async function waitUntil(isDone, what) {
    for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await sleep(20)) if (isDone()) return;
    child.kill();
    throw new Error(`${what} never came:\n${screen()}`);
  }

  const waitFor = (pattern) => waitUntil(() => pattern.test(screen()), pattern);

  return {
    waitFor,
    waitUntil,
    screen,
    press: (key) => child.stdin.write(KEYS[key] ?? key),
    close: () => child.kill() && closed,
    /** Each line as cells, with their colours. */
    rows() {
      const { active } = display.buffer;
      return Array.from({ length: active.length }, (_, row) => {
        const line = active.getLine(row);
        return Array.from(line.translateToString(true), (text, column) => {
          const cell = line.getCell(column);
          return { text, colour: cell.getFgColor(), isBold: cell.isBold(), isDim: cell.isDim() };
        });
      });
    },
    /** Waits until `question` is the open one, then presses each key or types each text. */
    async answer(question, ...keys) {
      await waitFor(new RegExp(`^\\? .*${question.source}.*›(?![^]*^[✔?] )`, 'm'));
      for (const key of keys) {
        const before = screen();
        child.stdin.write(KEYS[key] ?? key);
        await waitUntil(() => screen() !== before, `An echo of ${key}`);
      }
    },
    async finish() {
      await waitUntil(() => child.exitCode !== null, 'The end');
      const [status] = await closed;
      await new Promise((resolve) => display.write('', resolve));
      return { status, text: screen(), coloured: raw };
    },
  };
}

export const typed = (text) => [text, 'Enter'];
