import { type ReactNode, useEffect, useState } from 'react';
import type { Status } from '../../shared/contract/agents/constants';
import type { Agent } from '../../shared/contract/agents/schemas';
import { describeAgent, STATUS_WORDS } from '../../shared/format/wording';
import { excerpt } from '../../shared/util/text';
import { useHost } from '../shell/store';

/** A status that lasts less long is not worth a sentence. */
const SETTLE_MS = 500;
const MOST_NAMED = 3;
const KEPT_LINES = 5;

function sentence(agent: Agent): string {
  const [request] = agent.requests;
  if (agent.status === 'blocked')
    return `${agent.name} needs you: ${excerpt(request?.summary ?? describeAgent(agent), 80)}`;
  const isPlain = agent.status === 'working' || agent.status === 'starting';
  return `${agent.name}: ${isPlain ? STATUS_WORDS[agent.status] : excerpt(describeAgent(agent), 80)}`;
}

/** Of many changes at once, only those that need the user are named. */
function speech(changed: Agent[]): string {
  if (changed.length <= MOST_NAMED) return changed.map(sentence).join('. ');
  const named = changed.filter(({ status }) => status === 'blocked').slice(0, MOST_NAMED);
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
    const stateOf = ({ status, lastTurn }: Agent): `${Status} ${string}` => `${status} ${lastTurn?.at}`;
    const states = (): Map<string, string> => new Map(useHost.getState().agents.map((one) => [one.id, stateOf(one)]));
    let [told, timer] = [states(), undefined as number | undefined];
    const tell = (): void => {
      const isNews = (agent: Agent): boolean =>
        told.get(agent.id) !== stateOf(agent) && (!agent.isMuted || agent.status === 'blocked');
      const text = speech(useHost.getState().agents.filter(isNews));
      [told, timer] = [states(), undefined];
      if (text) setLines((before) => [...before, { key: performance.now(), text }].slice(-KEPT_LINES));
    };
    const stop = useHost.subscribe((now, before) => {
      if (now.agents !== before.agents) timer ??= setTimeout(tell, SETTLE_MS);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, []);
  return (
    <div className="unseen" role="log" aria-live="polite" aria-label="Changes of status">
      {lines.map(({ key, text }) => (
        <p key={key}>{text}</p>
      ))}
    </div>
  );
}
