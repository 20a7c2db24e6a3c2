import { ANY, type Forms } from './builtins.ts';

const NONE = /^$/;
const VERSION = /^--version$/;

/** Any number of the words that the pattern matches. */
function anyOf({ source }: RegExp): RegExp {
  return new RegExp(`^((${source})( |$))*$`);
}

/** What Claude Code runs without a rule and opens no file: reports on the machine, and small computations. */
export const REPORTS: Forms = new Map([
  ['arch', NONE],
  ['cal', ANY],
  ['claude', /^(-h|--help)$/],
  // An operand that is no format would set the clock.
  ['date', anyOf(/-[uRI]|-[dr] \S+|--(utc|rfc-email|(date|iso-8601|reference|rfc-3339)=\S+)|\+\S*/)],
  ['df', ANY],
  ['expr', ANY],
  ['free', ANY],
  ['groups', ANY],
  ['help', ANY],
  ['history', /^\d*$/],
  ['hostname', anyOf(/-[aAdfiIs]|--fqdn/)],
  ['id', ANY],
  ['ifconfig', /^([a-z]\w*)?$/],
  ['ip', /^addr$/],
  ['locale', ANY],
  ['lsof', anyOf(/-[nPt]*i(TCP|UDP| :\d+)?|-[nPt]+|-[cpu] \w+/)],
  ['man', /^(\d )?\w[\w-]*$/],
  ['netstat', anyOf(/-[ailnr]+/)],
  ['node', /^(-v|--version)$/],
  ['nproc', ANY],
  ['numfmt', ANY],
  ['pgrep', anyOf(/-[acfilnoPux]+|[^-\s]\S*/)],
  // BSD's `e` and `-o` can print the environment of other processes.
  ['ps', anyOf(/[afuwx]+|-[aAefHlw]+|(-[Cpu]|--pid) [\w,]+|--(forest|no-headers|sort=\w+)/)],
  ['python', VERSION],
  ['python3', VERSION],
  ['readlink', ANY],
  ['realpath', ANY],
  ['rg', VERSION],
  // One substitution in a stream, without the flags that write or run.
  ['sed', /^(-[Er] )?s(\/([^\s/\\;]|\\[^\s/])*){2}\/[giI\d]*$/],
  ['seq', ANY],
  ['ss', anyOf(/-[alnpstux46]+/)],
  ['tput', /^(cols|lines|colors)$/],
  ['type', ANY],
  ['uname', ANY],
  ['uptime', ANY],
  ['whoami', NONE],
  ['xargs', NONE],
]);

/** These show what is inside containers, which a confined skill may not read without a rule. */
export const CONTAINER_REPORTS: Forms = new Map([
  [
    'docker',
    /^(ps|images|logs|inspect)( (-[aflnqst]+|--(all|filter|follow|format|no-trunc|quiet|since|tail|timestamps)(=\S*)?|[^-\s]\S*))*$/,
  ],
]);
