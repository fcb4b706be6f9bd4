import { type AgentRule, agentRuleFor } from '../../../shared/contract/access';
import type { Agents } from '../../agents/agents';
import type { AgentHandle } from '../../agents/handle';
import { type AgentPolicy, agentNamedIn } from '../../core/call';
import { asAgent, forbidden, resolveActor } from './actor';
import { isWider, widestChildMode } from './inheritance';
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

const CHECKS: Record<AgentRule, RuleCheck[]> = {
  any: [],
  'not-shell': [notShell],
  'in-sight': [inSight],
  readable: [notShell, inSight],
  'own-child': [isParent, notShell],
  'own-child-no-wider': [isParent, notShell, noWider],
};

/** Checks the rules that commands declare for agents. Handlers check the messaging and starting policies themselves. */
export function agentPolicy(agents: Agents, policies: Policies, userRequests: UserRequests): AgentPolicy {
  return {
    check(call) {
      const { self } = asAgent(resolveActor(agents, call.actor));
      const rule = agentRuleFor(call.command.access, call.input);
      if (typeof rule !== 'string') throw forbidden(self, rule?.refusal);
      const named = agentNamedIn(call);
      if (named === undefined) return;
      for (const check of CHECKS[rule]) {
        const reason = check(self, agents.find(named), policies);
        if (reason) throw forbidden(self, reason);
      }
    },
    requestApproval: (call, actor, request) =>
      userRequests.requestApproval(asAgent(resolveActor(agents, actor)), call, request),
  };
}
