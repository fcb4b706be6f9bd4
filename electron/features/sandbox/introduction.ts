// Tells an agent that it is in a sandbox, so that it does not spend a turn on getting around a refusal.
import { z } from 'zod';
import type { Agents } from '../../agents/agents';
import type { WorkingCopies } from '../worktrees/working-copy';

const inside = (hasWorktree: boolean): string =>
  'You work in a sandbox. You can write in your working folder and in /tmp, and reach package registries. ' +
  (hasWorktree ? 'You can commit on your own branch. ' : 'You cannot stage or commit: leave that to the user. ') +
  "The project's instructions may be shown to you from a copy: to change them, edit the file in your working folder. " +
  "Other paths are read-only or hidden, and other hosts and the user's local services are refused. " +
  'The user sees what is refused and can allow it. So do not work around a refusal: do what you can, and say what you need.';
const READ_ONLY = 'You work in a read-only sandbox. You can read your working folder, and write only in /tmp.';
const OUTSIDE = 'You are not in a sandbox any more.';

export function introduceSandbox(agents: Agents, workingCopies: WorkingCopies): void {
  /** The session that it had when it was told, or '' if it had none. */
  const told = agents.slice(
    'sandbox-told',
    z.object({ afterSession: z.string(), isReadOnly: z.boolean().optional() }),
    { onFork: 'keep' },
  );
  agents.addHooks({
    beforeLaunch: async (agent) => {
      const { settings, sessions, nextSession } = agent.record;
      const known = told.get(agent);
      const afterSession = sessions.findLast(({ hasHistory }) => hasHistory)?.id ?? '';
      const isInside = settings.mode === 'sandbox';
      const hasForgotten = nextSession?.isFresh && known?.afterSession !== afterSession;
      if (isInside ? known && !hasForgotten && known.isReadOnly === settings.isReadOnly : !known) return;
      const introduction = settings.isReadOnly ? READ_ONLY : inside(!!workingCopies.of(agent).worktree);
      agent.commit(() => {
        agent.brief(isInside ? introduction : OUTSIDE);
        told.set(agent, isInside ? { afterSession, isReadOnly: settings.isReadOnly } : undefined);
      });
    },
  });
}
