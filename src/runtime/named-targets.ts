import { commandMatches, wildcardMatches } from './core/command-rule.ts';
import { type Call, optionalText, requiredText } from './core/hook-input.ts';
import { quote, refuse } from './core/refusal.ts';
import { grantsWhole, type Restriction, scopesOf } from './core/restriction.ts';

export function checkWebFetch({ input }: Call, restriction: Restriction): void {
  if (grantsWhole(restriction, 'WebFetch')) return;
  const url = requiredText(input, 'url');
  const host = hostOf(url) ?? refuse(`${quote(url)} is not a plain http or https address`);
  const covers = (scope: string) => {
    const domain = /^domain:\s*(.+?)\.?$/.exec(scope.toLowerCase())?.[1];
    // Only a leading `*` may span dots: `example.*` must not cover `example.attacker.test`.
    const sameDepth = domain?.split('.').length === host.split('.').length;
    return domain !== undefined && (sameDepth || /^\*(\.[^*]+)?$/.test(domain)) && wildcardMatches(domain, host);
  };
  if (!scopesOf(restriction, 'WebFetch').some(covers)) refuse(`no rule covers the domain ${quote(host)}`);
}

export function checkSkill({ input }: Call, restriction: Restriction): void {
  if (grantsWhole(restriction, 'Skill')) return;
  const name = requiredText(input, 'skill').trim().replace(/^\//, '');
  const invocation = `${name} ${optionalText(input, 'args') ?? ''}`.trim();
  const covers = (scope: string) =>
    // As a plain wildcard, `kit:*` covers the skills of the plugin `kit`.
    wildcardMatches(scope, name) || commandMatches(scope, invocation);
  const scopes = scopesOf(restriction, 'Skill').map((scope) => scope.replace(/^\//, ''));
  if (/\s/.test(name) || !scopes.some(covers)) refuse(`no rule covers the skill ${quote(name)}`);
}

export function checkAgent({ input }: Call, restriction: Restriction): void {
  if (grantsWhole(restriction, 'Agent', 'Task')) return;
  const type = optionalText(input, 'subagent_type') || 'general-purpose';
  const covers = (scope: string) => wildcardMatches(scope, type);
  if (!scopesOf(restriction, 'Agent', 'Task').some(covers)) refuse(`no rule covers the agent ${quote(type)}`);
}

function hostOf(url: string): string | undefined {
  // URL parsers disagree on where the host ends when it is followed by a backslash or holds white space.
  if (!/^https?:\/\/[^\\\s/?#]+([/?#]|$)/i.test(url) || !URL.canParse(url)) return undefined;
  return new URL(url).hostname.replace(/\.$/, '');
}
