import { printable } from '../../report/style.ts';
import { relativePath } from '../../text/paths.ts';
import type { CheckFinding } from './check.ts';

const COMMANDS = { error: 'error', warning: 'warning', info: 'notice' };

/** Workflow commands, which GitHub Actions shows as annotations. Their paths count from `root`, the checkout. */
export function* renderAnnotations(findings: readonly CheckFinding[], root: string): Generator<string> {
  for (const { severity, rule, path, line, message, help } of findings) {
    const file = relativePath(root, path);
    // The log shows only the text, so that names the place too.
    const text = [`${file}:${line}: ${message}`, `help: ${help}`].map((part) => escaped(part, /%/g)).join('%0A');
    yield `::${COMMANDS[severity]} file=${escaped(file, /[%:,]/g)},line=${line},title=${rule}::${text}\n`;
  }
}

function escaped(text: string, reserved: RegExp): string {
  return printable(text).replace(reserved, encodeURIComponent);
}
