import { type RefObject, useEffect, useState } from 'react';
import { GUESTS } from '../../shared/contract/address';
import type { LiveText } from '../../shared/contract/agents/transcript';
import type { HostEvent } from '../../shared/contract/events';
import { type Loaded, lastOf, withNews, withPage } from '../features/transcript/rows';
import { attempt } from '../ui/toasts';
import { bridge, call } from './bridge';
import { mayDo, useHost } from './store';

/** While the list follows the end, it lets go of all but this many rows once it has twice as many. */
const KEPT_ROWS = 500;

export interface Transcript extends Loaded {
  live: LiveText[];
  /** The last change added rows at the start. */
  grewAtStart: boolean;
}

type News = Extract<HostEvent, { type: 'rows' | 'live' }>;

/** The end of an agent's transcript, kept up to date, and the function that loads the page before it. */
export function useTranscript(agent: string, isFollowing: RefObject<boolean>): [Transcript | undefined, () => void] {
  const [transcript, setTranscript] = useState<Transcript>();

  const isReadable = useHost((host) =>
    host.agents.some((one) => one.id === agent && (one.host === GUESTS || mayDo('look', one, host))),
  );

  useEffect(() => {
    if (!isReadable) return;
    let early: News[] | undefined = [];
    const grow = (before: Transcript, news: News): Transcript => {
      if (news.type === 'live') return { ...before, live: news.live, grewAtStart: false };
      const loaded = withNews(before, news.rows);
      const isLong = isFollowing.current && loaded.rows.length > KEPT_ROWS * 2;
      return { ...(isLong ? lastOf(loaded, KEPT_ROWS) : loaded), live: before.live, grewAtStart: false };
    };
    const stopListening = bridge.onEvent((event) => {
      if ((event.type !== 'rows' && event.type !== 'live') || event.agentId !== agent) return;
      if (early) early.push(event);
      else setTranscript((before) => before && grow(before, event));
    });
    void attempt(call('transcript.page', { agent })).then((page) => {
      if (page) setTranscript(early?.reduce(grow, { ...withPage([], page), live: page.live, grewAtStart: false }));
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
