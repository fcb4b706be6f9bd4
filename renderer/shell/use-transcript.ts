import { type RefObject, useEffect, useState } from 'react';
import { GUESTS } from '../../shared/contract/address';
import type { LiveText } from '../../shared/contract/agents/transcript';
import type { HostEvent } from '../../shared/contract/events';
import { attempt } from '../ui/toasts';
import { hasPeerPermission } from './access';
import { bridge, call } from './bridge';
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

type TranscriptEvent = Extract<HostEvent, { type: 'rows' | 'live' }>;

/** Subscribes to an agent's rows and live text. Returns the end of the transcript, and a function that loads earlier rows. */
export function useTranscript(agent: string, isFollowing: RefObject<boolean>): [Transcript | undefined, () => void] {
  const [transcript, setTranscript] = useState<Transcript>();

  const isReadable = useHost((host) => {
    const found = host.agents.get(agent);
    return found !== undefined && (found.host === GUESTS || hasPeerPermission('look', found, host));
  });

  useEffect(() => {
    if (!isReadable) return;
    let early: TranscriptEvent[] | undefined = [];
    const applyEvent = (before: Transcript, event: TranscriptEvent): Transcript => {
      if (event.type === 'live') return { ...before, live: event.live, grewAtStart: false };
      const loaded = withUpdates(before, event.rows);
      const isLong = isFollowing.current && loaded.rows.length > KEPT_ROWS * 2;
      return { ...(isLong ? lastRows(loaded, KEPT_ROWS) : loaded), live: before.live, grewAtStart: false };
    };
    const stopListening = bridge.onEvent((event) => {
      if ((event.type !== 'rows' && event.type !== 'live') || event.agentId !== agent) return;
      if (early) early.push(event);
      else setTranscript((before) => before && applyEvent(before, event));
    });
    void attempt(call('transcript.page', { agent })).then((page) => {
      if (page)
        setTranscript(early?.reduce(applyEvent, { ...withPage([], page), live: page.live, grewAtStart: false }));
      early = undefined;
    });
    return stopListening;
  }, [agent, isFollowing, isReadable]);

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
