import { type Call, optionalText, requiredText } from '../core/hook-input.ts';
import { quote, refuse } from '../core/refusal.ts';
import { grantsWhole, type Restriction, scopesOf } from '../core/restriction.ts';
import { type Access, checkAccess, mayAccessAll } from './access.ts';

export function checkRead({ input, cwd }: Call, restriction: Restriction): void {
  const access: Access = { verb: 'read', tools: ['Read'] };
  const name = requiredText(input, 'file_path');
  if (!mayAccessAll(access, restriction)) checkToolPath(access, name, cwd, withEditedFiles(restriction));
}

export function checkGrep({ input, cwd }: Call, restriction: Restriction): void {
  checkToolPath({ verb: 'search', tools: ['Grep'] }, optionalText(input, 'path') || '.', cwd, restriction);
}

export function checkGlob({ input, cwd }: Call, restriction: Restriction): void {
  const access: Access = { verb: 'list', tools: ['Glob'] };
  if (mayAccessAll(access, restriction)) return;

  const pattern = requiredText(input, 'pattern');
  const fixed = /^[^*?[{(!\\]*\//.exec(pattern)?.[0] ?? '';
  if (/\.\.|(^|[{,])([/\\~]|[a-z]:)/i.test(pattern.slice(fixed.length))) {
    refuse(`the pattern ${quote(pattern)} may leave its folder`);
  }
  const isAbsolute = /^([a-z]:|~)?\//i.test(fixed);
  checkToolPath(
    access,
    isAbsolute ? fixed : `${optionalText(input, 'path')?.trim() || '.'}/${fixed}`,
    cwd,
    restriction,
  );
}

export function checkFileChange({ tool, input, cwd }: Call, restriction: Restriction): void {
  const name = requiredText(input, tool === 'NotebookEdit' ? 'notebook_path' : 'file_path');
  checkToolPath({ verb: 'write', tools: [tool === 'MultiEdit' ? 'Edit' : tool] }, name, cwd, restriction);
}

/** Claude Code edits only a file that was read first, so a grant to edit is of no use without one to read. */
function withEditedFiles(restriction: Restriction): Restriction {
  if (restriction.isConfined) return restriction;
  const editsProject = grantsWhole(restriction, 'Edit') && scopesOf(restriction, 'Read').length === 0;
  const reads = (editsProject ? ['./**'] : scopesOf(restriction, 'Edit')).map((scope) => ({ tool: 'Read', scope }));
  return { ...restriction, rules: [...restriction.rules, ...reads] };
}

/** Claude Code may trim a path before it opens it, so both readings must be within the rules. */
function checkToolPath(access: Access, name: string, cwd: string, restriction: Restriction): void {
  for (const reading of new Set([name, name.trim()])) {
    const expanded = reading.replace(/^~(?=[/\\]|$)/, () => restriction.locations.home);
    checkAccess(access, expanded, cwd, restriction);
  }
}
