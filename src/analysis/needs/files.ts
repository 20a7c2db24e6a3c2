import { type Body, searchProse, splitProseAt } from './body.ts';
import { evidenceFor, stanceAt, weakest } from './stance.ts';
import type { FileNeed } from './types.ts';

const OWN_FOLDER = /\$\{CLAUDE_SKILL_DIR\}\/|\{baseDir\}\//;
const LINK = /\]\((?:\.\/)?(?![/#]|\w+:)/;
const USUAL_FOLDER =
  /[\s`@](?:\.\/)?(?=(?:references?|scripts|assets|templates|examples|rules|\$\{CLAUDE_PLUGIN_ROOT\})\/)/;
const NAME =
  /((?:\$\{CLAUDE_PLUGIN_ROOT\})?[\w./-]{1,200}\.(?:md|txt|json|ya?ml|html|csv|(py|sh|[cm]?js|ts|rb|ps1)))\b/;
const BUNDLED_FILE = new RegExp(`(?:${OWN_FOLDER.source}|${LINK.source}|${USUAL_FOLDER.source})${NAME.source}`, 'g');
const RUN = /\b(?:run|execute|call|invoke)\b[^.`]{0,40}`?$/i;
const READ = /\b(?:read|load|open|follow|consult|use|apply)\b[^.]{0,80}$/i;

/** The files beside the skill that its prose points to. One in a command is part of that command. */
export function bundledFiles(body: Body): FileNeed[] {
  return searchProse(body, BUNDLED_FILE).flatMap(({ index, 0: match, 1: path = '', 2: scriptType }) => {
    const offset = index + match.length - path.length;
    const { before } = splitProseAt(body.text, offset);
    const lead = before.replace(/[^\s`]*$/, '');
    const isInCode = lead.split('`').length % 2 === 0;
    const isRun = scriptType !== undefined && RUN.test(lead);
    if (isInCode && (isRun || !lead.endsWith('`'))) return [];

    const stance = weakest(stanceAt(body, offset), isRun || READ.test(lead) ? 'instruction' : 'possible');
    return evidenceFor(body, offset, stance).map((evidence): FileNeed => {
      if (!isRun) return { kind: 'file', use: 'read', path, tool: 'Read', rules: ['Read'], ...evidence };
      return { kind: 'file', use: 'run', path, tool: 'Bash', rules: [`Bash(${fullPath(path)}:*)`], ...evidence };
    });
  });
}

/** The path as a permission rule can name it. */
export function fullPath(path: string): string {
  return path.startsWith('$') ? path : `\${CLAUDE_SKILL_DIR}/${path}`;
}
