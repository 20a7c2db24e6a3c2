import type { Access } from '../files/access.ts';
import { LIST, READ, SEARCH, WRITE } from './shell.ts';

/** A program that needs no rule of its own, because all it does is to access the files that it is given. */
export interface Reader {
  access: Access;
  /**
   * The flags that neither write, run, follow links nor name a file.
   * A final `=` marks one that takes a value, and `-#` stands for a number, as in `head -5`.
   */
  flags: string;
  /** No flag at all writes or runs anything, so where every file may be read there is nothing to check. */
  inert?: true;
  /** The first operand is no file, but a search pattern, or a program that must have this form. */
  script?: 'pattern' | RegExp;
  /** Without an operand it reads the current folder: always, or when it has one of these flags. */
  walks?: true | string[];
  maxFiles?: number;
}

const SEARCH_FLAGS = `-c -e= -F -H -i -l -m= -n -o -P -q -v -w -x -A= -B= -C= --count --files-with-matches
  --fixed-strings --ignore-case --invert-match --line-buffered --line-number --only-matching --quiet`;
const ENDS: Reader = { access: READ, inert: true, flags: '-# -c= -n= -q -v --bytes= --lines=' };

export const READERS = new Map<string, Reader>(
  Object.entries({
    base64: { access: READ, flags: '-d -D --decode', maxFiles: 1 },
    cat: { access: READ, inert: true, flags: '-A -b -e -n -s -t -v' },
    cut: { access: READ, inert: true, flags: '-b= -c= -d= -f= -s' },
    diff: { access: READ, flags: '-b -B -i -N -q -r -u -U= -w -y --brief --color' },
    du: { access: LIST, inert: true, flags: '-a -c -d= -h -k -m -s --max-depth=', walks: true },
    grep: {
      access: SEARCH,
      inert: true,
      flags: `${SEARCH_FLAGS} -# -a -E -h -I -L -r -s --color --exclude= --exclude-dir= --include=`,
      script: 'pattern',
      walks: ['-r'],
    },
    head: ENDS,
    jq: {
      access: READ,
      flags: '-c -e -j -M -n -r -R -s -S --compact-output --raw-output --slurp',
      script: /^(?!.*\b(import|include|modulemeta)\b)/s,
    },
    ls: { access: LIST, inert: true, flags: '-# -a -A -d -F -h -l -p -r -R -S -t --color', walks: true },
    rg: {
      access: SEARCH,
      flags: `${SEARCH_FLAGS} -g= -I -N -s -S -t= -T= -u -U --color= --files --glob= --heading --hidden --json
        --max-count= --max-depth= --multiline --no-heading --no-ignore --smart-case --type=`,
      script: 'pattern',
      walks: true,
    },
    sed: { access: READ, flags: '-n', script: /^((\d+|\$)(,(\d+|\$))?[pdq];?)+$/ },
    sort: { access: READ, flags: '-b -d -f -g -h -k= -n -r -s -t= -u -V --numeric-sort --reverse --unique' },
    stat: { access: LIST, inert: true, flags: '-c= --format=' },
    tail: { ...ENDS, flags: `${ENDS.flags} -f -F` },
    tee: { access: WRITE, flags: '-a --append' },
    // A second file would be its output.
    uniq: { access: READ, flags: '-c -d -i -u', maxFiles: 1 },
    wc: { access: READ, inert: true, flags: '-c -l -L -m -w --bytes --lines --words' },
  } satisfies Record<string, Reader>),
);
