import { excerpt } from '../../../shared/util/text';
import type { Supervisor } from '../../agents/supervisor';
import type { Store } from '../../store/store';
import type { Work } from '../worktrees/work';

const SUBJECT_CHARS = 72;

/** The last row of its transcript when its work last landed, and when Muster last committed it. A stored format. */
interface Taken {
  landedSeq?: number;
  committedSeq?: number;
}

declare module '../../store/store' {
  interface AgentData {
    taken: Taken;
    commitDraft: { message?: string };
  }
}

export const draftOf = ({ store }: Work, { record }: Supervisor): string | undefined =>
  store.agentData(record.id, 'commitDraft')?.message;

export const saveDraft = (store: Store, { record }: Supervisor, message: string): void =>
  store.saveAgentData(record.id, 'commitDraft', { message: message || undefined });

export function markTaken({ store }: Work, { record: { id } }: Supervisor, hasLanded: boolean, message?: string): void {
  const seq = store.transcripts.lastSeq(id);
  if (hasLanded || message) store.saveAgentData(id, 'commitDraft', {});
  store.saveAgentData(id, 'taken', {
    ...store.agentData(id, 'taken'),
    committedSeq: seq,
    ...(hasLanded && { landedSeq: seq }),
  });
}

/** The first line of the first task that it was given since then, and that was not undone. */
export function commitMessage(work: Work, agent: Supervisor, since: keyof Taken): string {
  const { id, name } = agent.record;
  const { store, checkpoints } = work;
  const prompts = store.transcripts.promptsSince(id, store.agentData(id, 'taken')?.[since] ?? 0);
  const turns = checkpoints.history(agent).list.flatMap(({ row, undoneAt }) => (row ? { seq: row.seq, undoneAt } : []));
  const task = prompts.find(({ text, seq }, at) => {
    const turn = turns.find((each) => each.seq > seq && each.seq < (prompts[at + 1]?.seq ?? Number.POSITIVE_INFINITY));
    return !/^\s*[/!]/.test(text) && turn?.undoneAt === undefined;
  });
  const subject = excerpt(task?.text.trim().split('\n')[0] ?? '', SUBJECT_CHARS).replace(/\.$/, '');
  return subject || (since === 'committedSeq' ? commitMessage(work, agent, 'landedSeq') : `Work of ${name}`);
}
