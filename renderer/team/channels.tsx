import { type ReactNode, useState } from 'react';
import { senderName } from '../../shared/address';
import type { Channel } from '../../shared/team';
import { listed } from '../../shared/text';
import { call } from '../state/bridge';
import { useHost } from '../state/host';
import { ErrorText } from '../ui/dialog';
import { Choice } from '../ui/field';
import { Entry, Words, Writer } from './parts';
import { useTeam } from './use-team';

function Posts({ channel: { name: channel, readers } }: { channel: Channel }): ReactNode {
  const { value, error } = useTeam('posts', channel, () => call('channel.read', { channel }));
  return (
    <>
      <p className="dim small">{readers.length > 0 ? `Read by ${listed(readers)}.` : 'No agent reads it.'}</p>
      <ErrorText text={error} />
      <div className="scrolls feed">
        <ul aria-label={`Posts in #${channel}`}>
          {value?.posts.map(({ seq, at, from, text }) => (
            <Entry key={seq} who={senderName(from)} at={at}>
              <Words text={text} />
            </Entry>
          ))}
        </ul>
      </div>
      <Writer label={`Post to #${channel}`} button="Post" send={(text) => call('channel.post', { channel, text })}>
        <span className="dim small grow">@name wakes an agent</span>
      </Writer>
    </>
  );
}

export function Channels(): ReactNode {
  const readers = useHost(({ agents }) => agents.map(({ name, team }) => `${name} ${team?.channels}`).join());
  const { value: channels = [] } = useTeam('posts', readers, () => call('channel.list', {}));
  const [chosen, setChosen] = useState<string>();
  const [liveliest] = channels.toSorted((a, b) => b.lastSeq - a.lastSeq || b.readers.length - a.readers.length);
  // A post elsewhere must not take away the channel that the person writes in.
  if (!chosen && liveliest) setChosen(liveliest.name);
  const channel = channels.find(({ name }) => name === chosen) ?? liveliest;
  return (
    channel && (
      <>
        <Choice
          label="Channel"
          value={channel.name}
          choices={channels.map(({ name }) => [name, `#${name}`])}
          onChange={setChosen}
        />
        <Posts key={channel.name} channel={channel} />
      </>
    )
  );
}
