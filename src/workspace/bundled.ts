import fs from 'node:fs';
import path from 'node:path';
import type { Skill } from '../claude/types.ts';
import { isWithin } from '../text/paths.ts';

/** Tells whether a relative path names a file in the skill's own folder. */
export function bundledWith(skill: Skill): (file: string) => boolean {
  const folder = path.dirname(skill.path);
  return (file) => {
    const full = path.resolve(folder, file);
    return skill.kind === 'skill' && !path.isAbsolute(file) && isWithin(folder, full) && fs.existsSync(full);
  };
}
