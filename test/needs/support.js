import { readFrontmatter } from '../../src/claude/frontmatter.ts';

/** A skill in memory, whose body begins on line 4 unless `description` has several lines. */
export function skillWith(body, description = 'A skill') {
  const text = `---\ndescription: ${description}\n---\n${body}\n`;
  return { kind: 'skill', name: 's', id: 's', path: '/s/SKILL.md', text, frontmatter: readFrontmatter(text) };
}

export const fence = (language, ...lines) => `\`\`\`${language}\n${lines.join('\n')}\n\`\`\``;
