import { declaredFlag } from '../../../claude/frontmatter.ts';
import { forked } from '../support/example.ts';
import { at, type CheckRule } from '../support/rule.ts';

export const backgroundFork: CheckRule = {
  id: 'background-fork',
  summary: 'The fork runs in the background',
  details: 'It does so at a terminal unless the skill sets `background: false`; `claude --print` hides this.',
  severity: 'info',
  example: { files: forked(['tools: Read']), passing: forked(['tools: Read'], ['background: false']) },
  *skill(declared) {
    if (!declared.tools || declaredFlag(declared.skill, 'background') !== undefined) return;
    yield {
      ...at(declared, 'context'),
      message: 'At a terminal this fork runs in the background, with fewer tools and out of reach of /rewind.',
      help: 'Add "background: false", or "background: true" if that is meant.',
    };
  },
};
