// What is stored of a verdict: how the last turn ended, and what the files come to. These are stored formats.
import { z } from 'zod';
import { type Verdict, verdictSchema } from '../../../shared/contract/verdicts/schemas';
import type { PullRequest } from '../../../shared/contract/worktrees/schemas';
import { failureTitle } from '../../../shared/format/wording';
import { counted, excerpt, listed } from '../../../shared/util/text';
import type { AgentHandle } from '../../agents/handle';
import type { Transcripts } from '../../store/transcripts';
import { questionIn } from './questions';

const turnEndSchema = z.object({
  at: z.number(),
  /** Why the turn itself did not complete. */
  cutShort: z.string().optional(),
  openTodos: z.string().optional(),
  question: z.string().optional(),
  /** An offer to begin, which is a question only while no file has changed. */
  offer: z.string().optional(),
});
export type TurnEnd = z.infer<typeof turnEndSchema>;

const judgedSchema = z.object({
  verdict: verdictSchema,
  /** The end of the turn that it was made after, or 0. */
  turnAt: z.number(),
  /** These differ once the files or the base do, and once the check or its settings do. */
  filesKey: z.string(),
  setupKey: z.string(),
  /** The tree that was checked. */
  merged: z.string().optional(),
  head: z.string().optional(),
  /** The agent's changes were all committed. */
  isCommitted: z.boolean().optional(),
  /** The files as the turn left them. Later edits are not the agent's. */
  turnTree: z.string().optional(),
});
export type Judged = z.infer<typeof judgedSchema>;

/** Either part can be made again, so a bad one must not keep the agent off the roster. */
export const verdictStateSchema = z.object({
  turn: turnEndSchema.optional().catch(undefined),
  judged: judgedSchema.optional().catch(undefined),
});
export type VerdictState = z.infer<typeof verdictStateSchema>;

export function readTurnEnd({ record }: AgentHandle, transcripts: Transcripts): TurnEnd | undefined {
  const { lastTurn } = record.state;
  if (!lastTurn) return undefined;
  const { at, outcome, failure } = lastTurn;
  if (failure) return { at, cutShort: excerpt(`${failureTitle(failure)}: ${failure.message}`) };
  if (outcome === 'interrupted') return { at, cutShort: 'Its turn was interrupted' };
  if (outcome !== 'completed') return { at, cutShort: 'Muster could not read how its turn ended' };
  const words = transcripts.lastWords(record.id) ?? '';
  const [first, ...others] = transcripts.lastTodos(record.id).filter(({ state }) => state !== 'done');
  const openTodos = first && `${counted(others.length + 1, 'to-do')} open: ${excerpt(first.text, 100)}`;
  return { at, openTodos, question: questionIn(words, true), offer: questionIn(words, false) };
}

/** Files that pass here are failing all the same once they have failed on their pull request. */
export function withPullChecks(verdict: Verdict, pull: PullRequest | undefined): Verdict {
  const isPushed = pull?.state === 'open' && pull.tree !== undefined && pull.tree === verdict.tree;
  const failedCi = isPushed ? pull.checks.flatMap(({ name, state }) => (state === 'failed' ? name : [])) : [];
  if (failedCi.length === 0 || !['ready', 'suspect', 'unchecked'].includes(verdict.state)) return verdict;
  return { ...verdict, state: 'failing', summary: `CI fails on #${pull?.number}: ${listed(failedCi, 3)}`, failedCi };
}

/** A question or unfinished work comes before what the files say, and hides none of that. */
export function withTurnEnd(verdict: Verdict, turn: Omit<TurnEnd, 'at'> = {}): Verdict {
  const { state, summary } = verdict;
  if (state === 'landed') return verdict;
  const work = state === 'checking' ? undefined : { state, summary };
  const question = turn.question ?? (state === 'unchanged' ? turn.offer : undefined);
  if (question) return { ...verdict, state: 'asks', summary: question, work };
  const unfinished = turn.cutShort ?? turn.openTodos;
  return unfinished ? { ...verdict, state: 'incomplete', summary: unfinished, work } : verdict;
}
