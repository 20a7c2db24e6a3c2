import fc from 'fast-check';

// No file name here has a slash that noise could turn into an absolute path, so all stays in the test's folder.

const ALLOWED = ['git diff', 'git status', 'tool', 'echo', 'cat', 'true', 'head -1', 'sort', 'cd out', 'printf %s'];
const READ_ONLY = ['git log', 'git branch', 'git tag -l', 'whoami', 'tac', 'sed s/a/b/'];
const FORBIDDEN = ['evil', 'git push', 'git', 'toolbox', 'eval', 'sort -o stolen', 'find . -exec evil ;'];

/** Each of these runs nothing as it stands, and `evil` once it is read a second time. */
const BAIT = ["'a[$(evil)]'", "'$(evil)'", '\\$\\(evil\\)', '"; evil"', "'`evil`'", "'\nevil\n'", 'evil', '# $(evil)'];
const WORDS = [
  'a',
  '-v',
  '$x',
  '"$x"',
  '${x:-a}',
  '${x#a}',
  '*',
  '{a,b}',
  "$'a\\n'",
  '\\\n a',
  '2>&1',
  '> out.log',
  '$((1))',
];
const TRICKS = [
  ...['echo $((x))', 'echo ${x@P}', 'echo ${!x}', 'echo ${y[x]}', 'echo ${x:x}', '[[ $x -eq 1 ]]', '[[ -v $x ]]'],
  ...['test -v "$x"', 'printf -v "$x" a', 'read "$x" <<< a', 'RANDOM=$x', 'y[x]=1', 'y=([x]=1)', 'echo {$,}{x@P}'],
  ...['PATH=.; git diff', 'PATH=. git diff', 'git() { evil; }; git diff', 'echo > stolen', 'cd out; cd; echo > a'],
  ...[
    'echo push | xargs git',
    'git "diff x"',
    'git diff$x',
    'echo "$\\\n(evil)"',
    'echo "${y:-\'$(evil)\'}"',
    'echo {Z..a}evil{Z..a}',
  ],
];
/** What needs no rule, and beside it the nearest forms that change something. */
const UNLISTED = [
  ...['git log', 'git branch', 'git tag', 'git stash list', 'git reflog', 'git remote', 'git config --get', 'git show'],
  ...[
    'git grep',
    'git stash',
    'git',
    'sed',
    'sed s/a/b/',
    'tac',
    'file',
    'uniq',
    'sort',
    'find .',
    'xargs wc',
    'base64',
  ],
];
const UNLISTED_WORDS = [
  ...['a', 'a', 'main', 'HEAD', '--', '-l', '--list', '-v', '-n', '-1', '-p', '--oneline', '--sort', '--contains'],
  ...['--abbrev', '--color', '--format', '--grep', '-S', '-e', '--default', '*', '"a $(echo -D)"', 'show', '-d', '-D'],
  ...['-m', '-i', '-o', '-C', '-Oevil', '--output=stolen', '--ext-diff', '--unset', '-c', 'expire', '--all', 'add'],
  ...["'s/a/b/w stolen'", 's/a/evil/e', "'s/[/]/b/'", 'stolen', '-delete', '-newer', 'drop'],
];
const CONTEXTS = [
  ...['@ && @', '@ || @', '@; @', '@\n@', '@ | @', '@ & @', '( @\n)', '{ @\n}', '! @', 'time @', 'timeout 5 @'],
  ...['command @', 'echo a | xargs @', 'if @\nthen @\nfi', 'for f in a; do @\ndone', 'case a in a) @\n;; esac'],
  ...['tool $( @\n)', 'tool "$( @ )"', 'tool `@`', 'cat <( @\n)', 'y=$( @\n)', '[[ -n $( @\n) ]]', 'cat <<< "$( @\n)"'],
  ...['cat <<E\n$( @\n)\nE\n@', "cat <<'E'\n@\nE", 'cat <<-E | @\n\ta\n\tE', `tool "$(cat <<'E'\n@\nE\n)"`, "tool '@'"],
];
const NOISE = [
  '"',
  "'",
  '`',
  '\\',
  '\\\n',
  '\n',
  ' ',
  '#',
  '$',
  '$(',
  '(',
  ')',
  '{',
  '}',
  '${',
  ';',
  '&',
  '<<E',
  '\nE\n',
  '\nE)',
];

const oneOf = (items) => fc.constantFrom(...items);
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));

const simple = fc
  .tuple(
    weighted([12, oneOf(ALLOWED)], [2, oneOf(READ_ONLY)], [1, oneOf(FORBIDDEN)]),
    fc.array(oneOf([...WORDS, ...BAIT]), { maxLength: 2 }),
  )
  .map(([name, args]) => [name, ...args].join(' '));

function script(depth) {
  const leaf = weighted([8, simple], [1, oneOf(TRICKS)]);
  if (depth === 0) return leaf;
  const inner = script(depth - 1);
  const nested = fc
    .tuple(oneOf(CONTEXTS), inner, inner)
    .map(([context, ...fillings]) => context.replace(/@/g, () => fillings.shift()));
  return weighted([1, leaf], [3, nested]);
}

/** Stray quotes and brackets look for text that the parser and bash read differently. */
function addNoise([text, insertions]) {
  return insertions.reduce((result, [place, noise]) => {
    const index = place % (result.length + 1);
    return result.slice(0, index) + noise + result.slice(index);
  }, text);
}

const insertion = fc.tuple(fc.noBias(fc.nat(1000)), oneOf(NOISE));

export const commands = fc
  .tuple(script(2), fc.array(insertion, { maxLength: 2 }))
  .map((parts) => `x='a[$(evil)]'\n${addNoise(parts)}`);

const unlisted = fc
  .tuple(oneOf(UNLISTED), fc.array(oneOf(UNLISTED_WORDS), { maxLength: 3 }))
  .map(([name, args]) => [name, ...args].join(' '));
const PLAIN_CONTEXTS = ['@', 'echo a | @', 'tool "a $(@)"', 'if true; then @; fi', 'timeout 5 @', 'cd out && @'];

/** Commands of the programs that need no rule, with any mix of their flags. */
export const unlistedCommands = fc
  .tuple(oneOf(PLAIN_CONTEXTS), unlisted)
  .map(([context, command]) => context.replace('@', () => command));
