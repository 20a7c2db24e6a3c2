// Generates agent frontmatter in the ways that people write them and get them wrong.
import fc from 'fast-check';

const WORDS = [
  'a',
  'Read it',
  'é',
  '1',
  'a:b',
  'a: b',
  'a:',
  "it's",
  '"a"',
  "'a'",
  '[a]',
  '[a, b]',
  '{a}',
  '{{a}}',
  '<a>',
];
const MARKS = [...'*&!|>%@`#,-?:[]{}"\'\\', '# c', '---', '...', '\t', '\\n', '\\q', '\u00a0'];
const KEYS = ['note', 'argument-hint', 'when_to_use', 'x1', 'a.b', 'color', '"quoted"', 'tools'];

const piece = fc.oneof({ arbitrary: fc.constantFrom(...WORDS), weight: 2 }, fc.constantFrom(...MARKS));
const value = fc
  .tuple(fc.array(piece, { minLength: 1, maxLength: 3 }), fc.constantFrom(' ', ' ', ''))
  .map(([pieces, gap]) => pieces.join(gap));

const LAYOUTS = [
  (key, text) => `${key}: "${text}"`,
  (key, text) => `${key}: '${text}'`,
  (key, text) => `${key}: [${text}]`,
  (key, text) => `${key}: [\n  ${text}\n]`,
  (key, text) => `${key}: |\n  ${text}`,
  (key, text) => `${key}: >-\n  ${text}\n  more`,
  (key, text) => `${key}:\n  - ${text}`,
  (key, text) => `${key}:\n- ${text}`,
  (key, text) => `${key}:\n\t- ${text}`,
  (key, text) => `${key}:\n  inner: ${text}`,
  (key, text) => `${key}: first\n  ${text}`,
  (key, text) => `${key}: first\n${text}`,
  (key, text) => `${key}:${text}`,
  (_key, text) => `# ${text}`,
];
const layout = fc.oneof(
  fc.constant((key, text) => `${key}: ${text}`),
  fc.constantFrom(...LAYOUTS),
);
const field = fc.tuple(layout, fc.constantFrom(...KEYS), value).map(([write, key, text]) => write(key, text));

const usually = (usual, ...others) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 15 }, fc.constantFrom(...others));

const frontmatter = fc.record({
  opening: usually('---', '\uFEFF---', '--- ', '---\n', '\n---', '----', ' ---'),
  above: fc.array(field, { maxLength: 1 }),
  below: fc.array(field, { maxLength: 2 }),
  closing: usually('---', '----', '  ---', '--- end', ''),
  eol: fc.constantFrom('\n', '\n', '\r\n'),
});

/** `count` agent files, the same ones for the same seed. Each has a name of its own. */
export function generateAgents(count, seed) {
  return fc.sample(frontmatter, { numRuns: count, seed, unbiased: true }).map((parts, index) => {
    const name = `generated-${index}`;
    const lines = [parts.opening, ...parts.above, `name: ${name}`, 'description: Reads', ...parts.below, parts.closing];
    return { name, text: `${lines.join('\n')}\nRead.\n`.replaceAll('\n', parts.eol) };
  });
}
