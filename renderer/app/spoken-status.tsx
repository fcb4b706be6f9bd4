import { type ReactNode, useEffect, useState } from 'react';
import type { Status } from '../../shared/contract/agents/constants';
import type { Agent } from '../../shared/contract/agents/schemas';
import { describeAgent, STATUS_WORDS } from '../../shared/format/wording';
import { excerpt } from '../../shared/util/text';
import { allAgents, useHost } from '../shell/store';

/** A status that changes again within this time is not announced. */
const SETTLE_MS = 500;
const MAX_NAMED = 3;
const KEPT_LINES = 5;

function sentence(agent: Agent): string {
  const [request] = agent.requests;
  if (agent.status === 'blocked')
    return `${agent.name} needs you: ${excerpt(request?.summary ?? describeAgent(agent), 80)}`;
  const isActive = agent.status === 'working' || agent.status === 'starting';
  return `${agent.name}: ${isActive ? STATUS_WORDS[agent.status] : excerpt(describeAgent(agent), 80)}`;
}

/** When many agents change at once, only those that need the user are named. The rest are counted. */
function speech(changed: Agent[]): string {
  if (changed.length <= MAX_NAMED) return changed.map(sentence).join('. ');
  const named = changed.filter(({ status }) => status === 'blocked').slice(0, MAX_NAMED);
  const rest = Map.groupBy(
    changed.filter((agent) => !named.includes(agent)),
    ({ status }) => STATUS_WORDS[status],
  );
  return [...named.map(sentence), ...[...rest].map(([word, some]) => `${word}: ${some.length}`)].join('. ');
}

/** Tells a screen reader of each change of status. A muted agent is heard only when it needs the user. */
export function SpokenStatus(): ReactNode {
  const [lines, setLines] = useState<{ key: number; text: string }[]>([]);
  useEffect(() => {
    const stateOf = ({ status, lastTurn, verdict }: Agent): `${Status} ${string}` =>
      `${status} ${lastTurn?.at} ${verdict?.state}`;
    const states = (): Map<string, string> => new Map(allAgents().map((one) => [one.id, stateOf(one)]));
    let [announced, timer] = [states(), undefined as number | undefined];
    const announce = (): void => {
      const hasChanged = (agent: Agent): boolean =>
        announced.get(agent.id) !== stateOf(agent) && (!agent.isMuted || agent.status === 'blocked');
      const text = speech(allAgents().filter(hasChanged));
      [announced, timer] = [states(), undefined];
      if (text) setLines((before) => [...before, { key: performance.now(), text }].slice(-KEPT_LINES));
    };
    const stop = useHost.subscribe((now, before) => {
      if (now.agents !== before.agents) timer ??= setTimeout(announce, SETTLE_MS);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, []);
  return (
    <div className="visually-hidden" role="log" aria-live="polite" aria-label="Changes of status">
      {lines.map(({ key, text }) => (
        <p key={key}>{text}</p>
      ))}
    </div>
  );
}
