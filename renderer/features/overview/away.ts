import { create } from 'zustand';
import { savedState, saveState, useHost } from '../../shell/store';
import { type Absence, type AgentChange, happenedIn } from './absence';

type Seen = { at: number; conflicts: string[] };

const useAbsence = create<{ absence?: Absence }>(() => ({}));

export const dismissAbsence = (): void => useAbsence.setState({ absence: undefined });

export function useHappenings(): AgentChange[] {
  const { absence } = useAbsence();
  const agents = useHost((host) => absence && host.agents);
  const findings = useHost((host) => host.findings);
  return absence && agents ? happenedIn(absence, agents, findings) : [];
}

const SAVE_MS = 250;

/** It differs whenever there is something new that an absence would list. */
function newsIn({ agents, findings } = useHost.getState()): string {
  const stamps = agents.map(({ since, lastTurn, requests }) => [since, lastTurn?.at, requests.at(-1)?.at]);
  return [...stamps, ...findings.map(({ id }) => id)].join();
}

/** What was seen is stored as it happens, since a quit or a crash gives the page no time for that. */
export function followFocus(): void {
  const now = (): Seen => ({ at: Date.now(), conflicts: useHost.getState().findings.map(({ id }) => id) });
  let isHere = false;
  const leave = (): void => {
    if (isHere) saveState('seen', now());
    isHere = false;
  };
  const arrive = (): void => {
    if (isHere) return;
    isHere = true;
    const [{ at: from, conflicts = [] }, seen] = [savedState<Seen>('seen'), now()];
    if (from) useAbsence.setState({ absence: { from, until: seen.at, conflicts, conflictsAfter: seen.conflicts } });
    saveState('seen', seen);
  };
  let saved = newsIn();
  let timer: number | undefined;
  const save = (): void => {
    timer = undefined;
    const news = isHere ? newsIn() : saved;
    if (news === saved) return;
    saved = news;
    saveState('seen', now());
  };
  useHost.subscribe(({ agents, findings }, before) => {
    const hasChanged = agents !== before.agents || findings !== before.findings;
    if (isHere && hasChanged && timer === undefined) timer = setTimeout(save, SAVE_MS);
  });
  addEventListener('focus', arrive);
  for (const type of ['blur', 'pagehide']) addEventListener(type, leave);
  if (document.hasFocus()) arrive();
}
