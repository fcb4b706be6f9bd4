// Tells the user when a limit on cost cannot count a model's work.
import type { AgentChange } from '../../../agents/agent-events';
import type { AgentHandle } from '../../../agents/handle';
import type { Members } from '../members';

const noPrice = (model: string): string =>
  `The cost limit cannot count ${model}, whose price is unknown. Set one in Usage, or with \`muster price set\`.`;

const noTokens = (model: string): string =>
  `The cost limit could not count a turn of ${model}, which reported neither tokens nor a cost. A limit on turns or minutes still applies.`;

export function warnOfUnknownCost(members: Members, agent: AgentHandle, change: AgentChange): void {
  if (change.type !== 'cost-unknown' && change.type !== 'price-changed') return;
  const { model } = change;
  const { limits, turn, costWarnings = [] } = members.get(agent);
  if (change.type === 'price-changed') {
    if (!costWarnings.includes(noPrice(model))) return;
    members.change(agent, { costWarnings: costWarnings.filter((text) => text !== noPrice(model)) });
    return agent.report({ type: 'available', text: noPrice(model) });
  }

  const text = change.hasTokens ? noPrice(model) : noTokens(model);
  if (costWarnings.includes(text)) return;
  const family = members.familyOf(agent);
  const isSet = limits.cost !== undefined || family.some((each) => members.get(each).familyLimits.cost !== undefined);
  // The default limit is worth a warning only where the user can do something about it.
  const hasDefault = change.hasTokens && (turn.hops > 0 || family.length > 1);
  if (!isSet && !hasDefault) return;
  members.change(agent, { costWarnings: [...costWarnings, text] });
  agent.note(text);
  // The terminal view does not show the note.
  agent.report({ type: 'unavailable', text });
}
