import type { CheckRule } from '../support/rule.ts';
import { agentApprovesCalls } from './agent-approves-calls.ts';
import { agentDuplicate } from './agent-duplicate.ts';
import { agentGrantsMore } from './agent-grants-more.ts';
import { agentNotFound } from './agent-not-found.ts';
import { agentNotListed } from './agent-not-listed.ts';
import { agentNotLoaded } from './agent-not-loaded.ts';
import { agentOutOfReach } from './agent-out-of-reach.ts';
import { agentOutOfStep } from './agent-out-of-step.ts';
import { agentUnrestricted } from './agent-unrestricted.ts';
import { agentUnused } from './agent-unused.ts';
import { agentWithoutFork } from './agent-without-fork.ts';
import { allowedToolsUnenforced } from './allowed-tools-unenforced.ts';
import { backgroundFork } from './background-fork.ts';
import { childrenUnrestricted } from './children-unrestricted.ts';
import { commandsUnaccepted } from './commands-unaccepted.ts';
import { configUnmatched } from './config-unmatched.ts';
import { forkUnfit } from './fork-unfit.ts';
import { forkWithoutAgent } from './fork-without-agent.ts';
import { guardBroken } from './guard-broken.ts';
import { guardLimited } from './guard-limited.ts';
import { guardNotWired } from './guard-not-wired.ts';
import { headerMisread } from './header-misread.ts';
import { hooksSkipped } from './hooks-skipped.ts';
import { ignoredByGit } from './ignored-by-git.ts';
import { memoryAddsTools } from './memory-adds-tools.ts';
import { misplacedKey } from './misplaced-key.ts';
import { missingBackstop } from './missing-backstop.ts';
import { misspeltContext } from './misspelt-context.ts';
import { misspeltKey } from './misspelt-key.ts';
import { needUnmet } from './need-unmet.ts';
import { needsVersion } from './needs-version.ts';
import { neverLoaded } from './never-loaded.ts';
import { olderClients } from './older-clients.ts';
import { pluginAgentName } from './plugin-agent-name.ts';
import { policyOutOfStep } from './policy-out-of-step.ts';
import { ruleNeverMatches } from './rule-never-matches.ts';
import { runsOutsideSandbox } from './runs-outside-sandbox.ts';
import { scopeUnenforced } from './scope-unenforced.ts';
import { skillPreloaded } from './skill-preloaded.ts';
import { skipped } from './skipped.ts';
import { toolUnavailable } from './tool-unavailable.ts';
import { unknownModel } from './unknown-model.ts';
import { unknownTool } from './unknown-tool.ts';
import { unreadable } from './unreadable.ts';

/** Every rule, in the order of the manual. */
export const RULES: readonly CheckRule[] = [
  allowedToolsUnenforced,
  agentWithoutFork,
  forkWithoutAgent,
  misspeltKey,
  misplacedKey,
  misspeltContext,
  headerMisread,
  olderClients,
  agentNotFound,
  pluginAgentName,
  agentNotListed,
  agentNotLoaded,
  agentDuplicate,
  agentOutOfReach,
  ignoredByGit,
  agentUnrestricted,
  agentGrantsMore,
  memoryAddsTools,
  agentApprovesCalls,
  childrenUnrestricted,
  scopeUnenforced,
  guardBroken,
  guardNotWired,
  policyOutOfStep,
  commandsUnaccepted,
  guardLimited,
  hooksSkipped,
  neverLoaded,
  unreadable,
  unknownTool,
  unknownModel,
  configUnmatched,
  toolUnavailable,
  needUnmet,
  forkUnfit,
  ruleNeverMatches,
  agentOutOfStep,
  agentUnused,
  missingBackstop,
  backgroundFork,
  needsVersion,
  runsOutsideSandbox,
  skillPreloaded,
  skipped,
];
