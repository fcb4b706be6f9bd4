import { create } from 'zustand';
import { agentsSelector } from '../../shell/agent-map';
import { allAgents, savedState, saveState, useHost } from '../../shell/store';
import { type Absence, type MissedEvent, missedDuring } from './absence';

type Seen = { at: number; conflicts: string[] };

const useAbsence = create<{ absence?: Absence }>(() => ({}));

export const dismissAbsence = (): void => useAbsence.setState({ absence: undefined });

/** The agents, as of the last change that `missedDuring` would describe differently. */
const selectAgents = agentsSelector(
  ({ name, status, since, activity, lastTurn, requests, problem, verdict }) =>
    [
      name,
      status,
      since,
      status === 'blocked' && activity,
      lastTurn?.at,
      requests.map(({ id }) => id),
      problem?.message,
      verdict?.summary,
    ].join(),
  (agents) => agents,
);

export function useMissedEvents(): MissedEvent[] {
  const { absence } = useAbsence();
  const agents = useHost((host) => absence && selectAgents(host));
  const findings = useHost((host) => host.findings);
  return absence && agents ? missedDuring(absence, agents, findings) : [];
}

const SAVE_MS = 250;

/** A string that changes whenever something happens that an absence would list. */
function eventStamp(): string {
  const { findings } = useHost.getState();
  const stamps = allAgents().map(({ since, lastTurn, requests }) => [since, lastTurn?.at, requests.at(-1)?.at]);
  return [...stamps, ...findings.map(({ id }) => id)].join();
}

/** Saves the time of what the user has seen as it happens, since a quit or a crash leaves no time to save it. */
export function trackAbsences(): void {
  const now = (): Seen => ({ at: Date.now(), conflicts: useHost.getState().findings.map(({ id }) => id) });
  let hasFocus = false;
  const leave = (): void => {
    if (hasFocus) saveState('seen', now());
    hasFocus = false;
  };
  const arrive = (): void => {
    if (hasFocus) return;
    hasFocus = true;
    const [{ at: from, conflicts = [] }, seen] = [savedState<Seen>('seen'), now()];
    if (from) useAbsence.setState({ absence: { from, until: seen.at, conflicts, conflictsAfter: seen.conflicts } });
    saveState('seen', seen);
  };
  let saved = eventStamp();
  let timer: number | undefined;
  const save = (): void => {
    timer = undefined;
    const stamp = hasFocus ? eventStamp() : saved;
    if (stamp === saved) return;
    saved = stamp;
    saveState('seen', now());
  };
  useHost.subscribe(({ agents, findings }, before) => {
    const hasChanged = agents !== before.agents || findings !== before.findings;
    if (hasFocus && hasChanged && timer === undefined) timer = setTimeout(save, SAVE_MS);
  });
  addEventListener('focus', arrive);
  for (const type of ['blur', 'pagehide']) addEventListener(type, leave);
  if (document.hasFocus()) arrive();
}
