import { type AgentRule, agentRuleFor } from '../../../shared/contract/access';
import type { CommandName } from '../../../shared/contract/command';
import type { Roster } from '../../agents/roster';
import type { Supervisor } from '../../agents/supervisor';
import { type AgentPolicy, agentNamedIn } from '../../core/call';
import { asAgent, resolveActor } from './actor';
import type { Asks } from './asks';
import { areFamily } from './families';
import { ceilingOf, isWider } from './inheritance';
import { forbidden, type Policies } from './policies';

/** Returns why `self` may not act on `other`, or undefined if it may. */
type RuleCheck = (self: Supervisor, other: Supervisor, policies: Policies) => string | undefined;

/** A closed policy on either side blocks reading too, since reading would be a way around it. */
export function maySee(self: Supervisor, other: Supervisor, policies: Policies): boolean {
  const isClosed = (): boolean =>
    policies.isClosed(self) || (other.provider.kind !== 'shell' && policies.isClosed(other));
  return areFamily(self, other) || !isClosed();
}

const notShell: RuleCheck = (_, { provider, record }) =>
  provider.kind === 'shell' ? `${record.name} is the user's own terminal` : undefined;

const inSight: RuleCheck = (self, other, policies) =>
  maySee(self, other, policies) ? undefined : `a closed policy stands between it and ${other.record.name}`;

const isParent: RuleCheck = (self, { record }) =>
  record.parentId === self.record.id ? undefined : `it did not start ${record.name}`;

const noWider: RuleCheck = (self, { record }) =>
  isWider(record.settings.mode, ceilingOf(self)) ? `${record.name} has a wider mode than its own` : undefined;

const CHECKS: Record<AgentRule, RuleCheck[]> = {
  any: [],
  'not-shell': [notShell],
  'in-sight': [inSight],
  readable: [notShell, inSight],
  'own-child': [isParent, notShell],
  'own-child-no-wider': [isParent, notShell, noWider],
};

/** Checks the rules that commands declare for agents. Handlers check the messaging and starting policies themselves. */
export function agentPolicy(roster: Roster, policies: Policies, asks: Asks): AgentPolicy {
  return {
    check(call) {
      const { self } = asAgent(resolveActor(roster, call.actor));
      const rule = agentRuleFor(call.command.access, call.input);
      if (typeof rule !== 'string') throw forbidden(self, rule?.refusal);
      const named = agentNamedIn(call);
      if (named === undefined) return;
      for (const check of CHECKS[rule]) {
        const reason = check(self, roster.find(named), policies);
        if (reason) throw forbidden(self, reason);
      }
    },
    requestApproval: ({ name, input }, actor, request) =>
      asks.approval(asAgent(resolveActor(roster, actor)), { name: name as CommandName, input }, request),
  };
}
