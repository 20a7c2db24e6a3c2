// Slips and harmless edits. A mutation names the file that it changes, and returns its new text, or nothing to delete it.
const SKILL = /SKILL\.md$|commands\//;
const AGENT = /agents\//;
const EITHER = /\.md$/;
const MANIFEST = /plugin\.json$/;
const HOOKS = /(settings|hooks)\.json$/;
const GUARD = /guard\.(cjs|sh)$/;

/** Replaces `from` with one of `choices`. */
const swap =
  (from, ...choices) =>
  (text, pick) =>
    text.replace(from, pick(choices));
const addLine = (...lines) => swap(/^description:.*$/m, ...lines.map((line) => `$&\n${line}`));
const remove = () => undefined;

/** Types one character too many or too few, somewhere in the frontmatter but for the guard's long lines. */
function slipOfTheFinger(text, pick) {
  const frontmatter = text.slice(0, text.indexOf('\n---') + 4);
  const lines = [...frontmatter.matchAll(/^.{1,60}$/gm)];
  if (lines.length === 0) return text;
  const { 0: line, index } = pick(lines);
  const at = index + pick([...Array(line.length).keys()]);
  return (
    text.slice(0, at) +
    pick(['', '', ...' \t\n:"\'#-[{*x'].map((typed) => typed && typed + text[at])) +
    text.slice(at + 1)
  );
}

export const MUTATIONS = [
  [EITHER, slipOfTheFinger],
  [EITHER, slipOfTheFinger],
  [EITHER, slipOfTheFinger],
  [EITHER, swap(/^/, '\n', '\uFEFF', ' ', '<!-- draft -->\n', '# Title\n', '-')],
  [EITHER, (text) => text.replaceAll('\n', '\r\n')],
  [
    EITHER,
    swap(/^description:.*$/m, '$& --- briefly', '$&: all of it', '$&\nand more', '$&\n  and more: this', '$& # note'),
  ],
  [EITHER, swap(/^description: (.*)$/m, 'description: "$1', 'description: "$1"', 'description: >\n  $1', '$&\n$&')],
  [EITHER, addLine('---', '# --- settings', 'argument-hint: [a] [b]', 'note: |\n  | a |\n  |---|', 'tags:\n\t- a', '')],
  [EITHER, swap(/\n---\n/, '\n', '\n--\n', '\n----\n')],
  [
    SKILL,
    swap(
      'context: fork\n',
      '',
      'context: Fork\n',
      'Context: fork\n',
      'context: "fork"\n',
      'context: forked\n',
      'context: inherit\n',
    ),
  ],
  [SKILL, swap(/^context: fork\n(agent:.*)/m, 'metadata:\n  context: fork\n  $1', '$1\ncontext: fork # isolated')],
  [
    SKILL,
    swap(
      /^agent: (.*)$/m,
      'agent: $1s',
      'agnet: $1',
      'subagent: $1',
      'agent: "$1"',
      'agent: [$1]',
      'agent: $1.md',
      'agent:',
    ),
  ],
  [SKILL, (text) => text.replace(/(?<=^agent: (?:kit:)?)[rs](?!\w*:)/m, (letter) => letter.toUpperCase())],
  [SKILL, swap(/(?<=^allowed-tools:[\s\S]*)^agent: .*\n/m, '', 'agent: Explore\n', 'agent: general-purpose\n')],
  [SKILL, swap('agent: kit:', 'agent: ', 'agent: kit/', 'agent: kti:')],
  [SKILL, swap(/^disallowed-tools:/m, 'disallowedTools:', 'disallowed_tools:', '# disallowed-tools:')],
  [SKILL, swap(/(?<=^disallowed-tools:.*) Bash,/m, '', ' bash,', ' Bash(rm:*),', ' Bash(*),')],
  [AGENT, remove],
  [AGENT, swap(/^name: (.*)\n/m, '', 'name: $1-2\n', 'name: team:$1\n', 'Name: $1\n', 'name: "$1"\n')],
  [AGENT, swap(/^description:.*\n/m, '', 'description:\n', 'description: 3\n', 'summary: Reads\n')],
  [AGENT, swap(/^tools:/m, 'allowed-tools:', 'allowedTools:', 'Tools:', 'tool:', '# tools:')],
  [
    AGENT,
    swap(
      /^tools: Read/m,
      '$&, *',
      '$&, Bash',
      '$&, Write',
      '$&, Bash(git diff:*)',
      '$&, Glob',
      '$&, bash',
      '$&, Write(docs/**)',
    ),
  ],
  [
    AGENT,
    swap(/^tools: (\w+), (\w+)/m, 'tools: [$1, $2]', 'tools: $1 $2', 'tools:\n  - $1\n  - $2', 'tools: "*"', 'tools:'),
  ],
  [AGENT, addLine('memory: project', 'model: haiku', 'color: blue', 'PreToolUse: 3', 'disallowedTools: Grep')],
  [
    AGENT,
    swap(/^tools: Read, Grep$/m, '$&\nhooks: []', '$&\nhooks:\n  PreToolUse:\n    - matcher: Bash', '$&\nhooks: {}'),
  ],
  [AGENT, swap(/^hooks: \{.*\n/m, '')],
  [AGENT, swap(/^# skill-migrate guard.*\n/m, '', '# skill-migrate guard: {\n')],
  [AGENT, swap('"Bash(mkdir:*)"', '"Bash"', '"Bash(mkdir:*)","Bash(touch:*)"')],
  [
    MANIFEST,
    swap('"kit"', '"kit", "agents": []', '"kit", "version": "1.0.0"', '"kit",', '"kit", "agents": "./agents"'),
  ],
  [HOOKS, remove],
  [HOOKS, swap(/^\{/, '// Shared\n{', '{ "disableAllHooks": true,', '{ "description": "Ours",')],
  [HOOKS, swap(/"hooks": \[/, '"matcher": "Write", $&')],
  [HOOKS, swap('"PreToolUse"', '"PostToolUse"')],
  [GUARD, remove],
];

/** A stream of choices that depends on the seed alone. */
function picker(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (choices) => {
    state = Math.imul(state ^ (state >>> 15), 0x85ebca6b) + 0x6d2b79f5;
    return choices[(state >>> 8) % choices.length];
  };
}

/** The files after one mutation, or for every fourth seed two. Consecutive seeds begin with consecutive mutations. */
export function mutate(sandboxes, seed) {
  const pick = picker(seed);
  const first = MUTATIONS[seed % MUTATIONS.length];
  const candidates = sandboxes.flatMap((sandbox) => {
    const files = apply(first, sandbox.files, pick);
    return files ? { sandbox, files } : [];
  });
  const { sandbox, files } = pick(candidates);
  return { sandbox, files: (seed % 4 === 3 && apply(pick(MUTATIONS), files, pick)) || files };
}

function apply([which, change], files, pick) {
  const paths = Object.keys(files).filter((path) => which.test(path));
  if (paths.length === 0) return undefined;
  const path = pick(paths);
  const { [path]: before, ...others } = files;
  const after = change(before, pick);
  if (after === before) return undefined;
  return after === undefined ? others : { ...others, [path]: after };
}
