import { type RefObject, useEffect, useReducer, useState } from 'react';
import { GUESTS } from '../../shared/contract/address';
import type { LiveText } from '../../shared/contract/agents/transcript';
import { betweenKeys } from '../ui/between-keys';
import { attempt } from '../ui/toasts';
import { canRun } from './access';
import { call } from './bridge';
import { followTranscript } from './follow-transcript';
import type { LoadedRows } from './row-pages';
import { lastRows, withPage, withUpdates } from './row-pages';
import { useHost } from './store';

/** While the list follows the end, it is trimmed to this many rows whenever it has twice as many. */
const KEPT_ROWS = 500;

export interface Transcript extends LoadedRows {
  live: LiveText[];
  /** The last change added rows at the start. */
  grewAtStart: boolean;
}

type Change = (before: Transcript) => Transcript;

/** Subscribes to an agent's rows and live text. Returns the end of the transcript, and a function that loads earlier rows. */
export function useTranscript(agent: string, isFollowing: RefObject<boolean>): [Transcript | undefined, () => void] {
  const [transcript, setTranscript] = useState<Transcript>();
  const [restarts, restart] = useReducer((count: number) => count + 1, 0);

  const isReadable = useHost((host) => {
    const found = host.agents.get(agent);
    return found !== undefined && (found.host === GUESTS || canRun('transcript.page', found, host));
  });

  // biome-ignore lint/correctness/useExhaustiveDependencies: a missed change loads the transcript again
  useEffect(() => {
    if (!isReadable) return;
    // Changes that come before the page are applied to it. A row's revision says which of the two is newer.
    let early: Change[] | undefined = [];
    let isCurrent = true;
    const apply = (change: Change): void => {
      if (early) early.push(change);
      else betweenKeys(() => isCurrent && setTranscript((before) => before && change(before)));
    };
    const stopFollowing = followTranscript(agent, {
      onRows: (rows) =>
        apply((before) => {
          const loaded = withUpdates(before, rows);
          const isLong = isFollowing.current && loaded.rows.length > KEPT_ROWS * 2;
          return { ...(isLong ? lastRows(loaded, KEPT_ROWS) : loaded), live: before.live, grewAtStart: false };
        }),
      onLive: (live) => apply((before) => ({ ...before, live, grewAtStart: false })),
      onGap: restart,
    });
    void attempt(call('transcript.page', { agent })).then((page) => {
      if (page && isCurrent) {
        const first: Transcript = { ...withPage([], page), live: page.live, grewAtStart: false };
        setTranscript(early?.reduce((before, change) => change(before), first));
      }
      early = undefined;
    });
    return () => {
      isCurrent = false;
      stopFollowing();
    };
  }, [agent, isFollowing, isReadable, restarts]);

  const loadEarlier = async (): Promise<void> => {
    const before = transcript?.from;
    const page = await attempt(call('transcript.page', { agent, before }));
    if (page)
      setTranscript((now) =>
        now && now.from === before ? { ...now, ...withPage(now.rows, page), grewAtStart: true } : now,
      );
  };
  return [transcript, loadEarlier];
}
