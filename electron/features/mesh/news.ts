import { z } from 'zod';
import { parseJson } from '../../platform/lines';
import type { Link } from './link';
import type { PresenceReceiver } from './presence/receiver';
import type { TranscriptFollower } from './remote/transcript-follower';
import { peerOf } from './subjects';

const presenceNewsSchema = z.object({ presence: z.looseObject({}) });

/** The `news` subject carries what a peer sends to this host alone: transcript changes, or a filtered presence. */
export function subscribeToNews(link: Link, presence: PresenceReceiver, transcripts: TranscriptFollower): void {
  const { subjects, host } = link;
  link.subscribe(subjects.direct('news', host, '*'), (message) => {
    const [kind, , sender] = subjects.tokens(message.subject);
    const peer = kind === 'news' && peerOf(sender);
    if (!peer) return;
    const payload = parseJson(message.string());
    const news = presenceNewsSchema.safeParse(payload).data;
    if (news) presence.onPresence(peer, news.presence);
    else transcripts.onNews(peer, payload);
  });
}
