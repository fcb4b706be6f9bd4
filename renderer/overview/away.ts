import { create } from 'zustand';
import { savedState, saveState, useHost } from '../state/host';
import { type Absence, type Happening, happenedIn } from './absence';

type Seen = { at: number; conflicts: string[] };

const useAbsence = create<{ absence?: Absence }>(() => ({}));

export const dismissAbsence = (): void => useAbsence.setState({ absence: undefined });

export function useHappenings(): Happening[] {
  const { absence } = useAbsence();
  const agents = useHost((host) => absence && host.agents);
  const findings = useHost((host) => host.findings);
  return absence && agents ? happenedIn(absence, agents, findings) : [];
}

/** The last moment with focus is stored, so an absence goes on through a closed window and a quit. */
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
  addEventListener('focus', arrive);
  for (const type of ['blur', 'pagehide']) addEventListener(type, leave);
  if (document.hasFocus()) arrive();
}
