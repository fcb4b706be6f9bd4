import { type AgentRule, agentRuleFor } from '../../../shared/contract/access';
import { get, interrupt, remove, send, stop, wait } from '../../../shared/contract/agents/commands';
import { isWider } from '../../../shared/contract/agents/constants';
import type { Command } from '../../../shared/contract/command';
import { awaitAnswer } from '../../../shared/contract/teams/commands';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { type AgentPolicy, agentNamedIn } from '../../core/call';
import { asAgent, forbidden, resolveActor } from './actor';
import { widestChildMode } from './inheritance';
import { isTeammate } from './member';
import type { Policies } from './policies';
import type { UserRequests } from './user-requests';

/** Returns why `self` may not act on `other`, or undefined if it may. */
type RuleCheck = (self: AgentHandle, other: AgentHandle, policies: Policies) => string | undefined;

const notShell: RuleCheck = (_, other) =>
  isTeammate(other) ? undefined : `${other.record.name} is the user's own terminal`;

const inSight: RuleCheck = (self, other, policies) =>
  policies.maySee(self, other) ? undefined : `a closed policy stands between it and ${other.record.name}`;

const isParent: RuleCheck = (self, { record }) =>
  record.parentId === self.record.id ? undefined : `it did not start ${record.name}`;

const noWider: RuleCheck = (self, { record }) =>
  isWider(record.settings.mode, widestChildMode(self)) ? `${record.name} has a wider mode than its own` : undefined;

const inSandbox: RuleCheck = (self, other, policies) =>
  policies.mayReadWork(self, other) ? undefined : `the work of ${other.record.name} is outside its sandbox`;

const CHECKS: Record<AgentRule, RuleCheck[]> = {
  any: [],
  'not-shell': [notShell],
  'in-sight': [inSight],
  readable: [notShell, inSight],
  'own-child': [isParent, notShell],
  'own-child-no-wider': [isParent, notShell, noWider],
};

/** These give only what the roster shows, or apply the sandbox's rules themselves. */
const SAFE_FROM_SANDBOX: Command[] = [get, wait, send, stop, interrupt, awaitAnswer];

/** A command on another agent that is not known to be safe may show that agent's files. */
function sandboxChecks(command: Command): RuleCheck[] {
  if (command === remove) return [() => 'a removal runs a teardown command, which is not allowed in a sandbox'];
  return SAFE_FROM_SANDBOX.includes(command) ? [] : [inSandbox];
}

/** Checks the rules that commands declare for agents. Handlers check the messaging and starting policies themselves. */
export function agentPolicy(agents: Agents, policies: Policies, userRequests: UserRequests): AgentPolicy {
  return {
    check(call) {
      const { self } = asAgent(resolveActor(agents, call.actor));
      const rule = agentRuleFor(call.command.access, call.input);
      if (typeof rule !== 'string') throw forbidden(self, rule?.refusal);
      const named = agentNamedIn(call);
      if (named === undefined) return;
      const isSandboxed = self.record.settings.mode === 'sandbox';
      for (const check of [...CHECKS[rule], ...(isSandboxed ? sandboxChecks(call.command) : [])]) {
        const reason = check(self, agents.find(named), policies);
        if (reason) throw forbidden(self, reason);
      }
    },
    requestApproval: (call, actor, request) =>
      userRequests.requestApproval(asAgent(resolveActor(agents, actor)), call, request),
  };
}
