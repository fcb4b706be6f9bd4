import { useEffect } from 'react';
import { create } from 'zustand';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { errorData } from '../../../shared/contract/errors';
import type { Changes, Scope } from '../../../shared/contract/review/schemas';
import { call } from '../../shell/bridge';
import type { Tab } from '../../shell/layout';
import { isTabVisible } from '../../shell/layout';
import { dismissTab, showTab, useLayout } from '../../shell/tabs';
import { setLastRevert } from '../checkpoints/undo';

export type ReviewedFile = Changes['files'][number];

/** What the side panel lists and the review shows, for one agent. */
interface Review {
  scope: Scope;
  path?: string;
  changes?: Changes;
  error?: string;
  /** The scope and git stamp of the last request. */
  key?: string;
}

const BLANK: Review = { scope: 'base' };

const useReviews = create<Record<string, Review | undefined>>(() => ({}));

const reviewOf = (agentId: string): Review => useReviews.getState()[agentId] ?? BLANK;

const useReview = (agentId: string): Review => useReviews((all) => all[agentId] ?? BLANK);

export function changeReview(agentId: string, change: Partial<Review>): void {
  const before = reviewOf(agentId);
  const isOtherScope = change.scope !== undefined && change.scope !== before.scope;
  useReviews.setState({
    [agentId]: { ...before, ...(isOtherScope && { changes: undefined, key: undefined }), ...change },
  });
}

export const reviewTab = (agentId: string): Tab => ({ kind: 'review', id: agentId });

export function openReview(agentId: string, change: Partial<Review> = {}): void {
  changeReview(agentId, change);
  useLayout.setState({ panelTab: 'changes' });
  showTab(reviewTab(agentId));
}

export const closeReview = (agentId: string): void => dismissTab(reviewTab(agentId));

export function toggleReview(agentId: string): void {
  if (isTabVisible(useLayout.getState(), reviewTab(agentId))) closeReview(agentId);
  else openReview(agentId);
}

/** Forgets the file, the single turn and the revert that a closed review was showing. */
export function resetReview(agentId: string): void {
  const { scope } = reviewOf(agentId);
  changeReview(agentId, { path: undefined, scope: typeof scope === 'number' ? 'base' : scope });
  setLastRevert(agentId, undefined);
}

/** The review, with its changes kept up to date. */
export function useChanges({ id, git, stale }: Agent): Review {
  const review = useReview(id);
  const key = git?.stamp && !stale ? `${review.scope} ${git.stamp}` : undefined;
  const isDue = key !== undefined && review.key !== key;
  useEffect(() => {
    // The side panel and the review tab both run this effect, and one request is enough.
    if (!isDue || reviewOf(id).key === key) return;
    const settle = (change: Partial<Review>): unknown => reviewOf(id).key === key && changeReview(id, change);
    changeReview(id, { key });
    call('review.changes', { agent: id, scope: reviewOf(id).scope }).then(
      (changes) => settle({ changes, error: undefined }),
      (error: unknown) => settle({ changes: undefined, error: errorData(error).message }),
    );
  }, [id, key, isDue]);
  return review;
}

export function shownFile({ changes, path }: Review): ReviewedFile | undefined {
  const files = changes?.files ?? [];
  return files.find((file) => file.path === path) ?? files.find(({ isViewed }) => !isViewed) ?? files[0];
}

export function markViewed(agentId: string, { path, id }: ReviewedFile, isViewed: boolean): Promise<unknown> {
  const { changes } = reviewOf(agentId);
  const files = changes?.files.map((file) => (file.path === path ? { ...file, isViewed } : file)) ?? [];
  const next = isViewed ? files.find((file) => !file.isViewed) : undefined;
  changeReview(agentId, { changes: changes && { ...changes, files }, path: next?.path ?? path });
  return call('review.markViewed', { agent: agentId, path, id, isViewed });
}

export async function finishReview(agentId: string, { to, base }: Changes): Promise<void> {
  await call('review.finish', { agent: agentId, to, base });
  closeReview(agentId);
  changeReview(agentId, { key: undefined });
}
