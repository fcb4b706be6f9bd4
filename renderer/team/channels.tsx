import { type ReactNode, useState } from 'react';
import { senderName } from '../../shared/address';
import type { Channel } from '../../shared/team';
import { listed } from '../../shared/text';
import { call } from '../state/bridge';
import { useHost } from '../state/host';
import { showToast } from '../state/toasts';
import { ErrorText } from '../ui/dialog';
import { Choice } from '../ui/field';
import { Entry, Words, Writer } from './parts';
import { useTeam } from './use-team';
import { useWorkspaceId, WorkspaceChoice } from './workspace-choice';

interface PostsProps {
  channel: Channel;
  workspaceId: string | null | undefined;
}

function Posts({ channel: { name: channel, readers }, workspaceId }: PostsProps): ReactNode {
  const { value, error } = useTeam('posts', channel, () => call('channel.read', { channel, workspaceId }));
  const send = async (text: string): Promise<boolean> => {
    const { missed } = await call('channel.post', { channel, text, workspaceId });
    for (const sentence of missed) showToast(sentence, true);
    return true;
  };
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
      <Writer name={`post ${workspaceId} ${channel}`} label={`Post to #${channel}`} button="Post" send={send}>
        <span className="dim small grow">@name wakes an agent</span>
      </Writer>
    </>
  );
}

export function Channels(): ReactNode {
  const readers = useHost(({ agents }) =>
    agents.map(({ name, team }) => `${name} ${team?.channels} ${team?.allWorkspaces}`).join(),
  );
  const [chosenWorkspace, setWorkspace] = useState<string | null>();
  const workspaceId = useWorkspaceId(chosenWorkspace);
  const { value: channels = [] } = useTeam('posts', `${workspaceId} ${readers}`, () =>
    call('channel.list', { workspaceId }),
  );
  const [chosen, setChosen] = useState<string>();
  const [liveliest] = channels.toSorted((a, b) => b.lastSeq - a.lastSeq || b.readers.length - a.readers.length);
  // A post elsewhere must not take away the channel that the person writes in.
  if (!chosen && liveliest) setChosen(liveliest.name);
  const channel = channels.find(({ name }) => name === chosen) ?? liveliest;
  return (
    channel && (
      <>
        <WorkspaceChoice workspaceId={workspaceId} onChange={setWorkspace} />
        <Choice
          label="Channel"
          value={channel.name}
          choices={channels.map(({ name }) => [name, `#${name}`])}
          onChange={setChosen}
        />
        <Posts key={`${workspaceId} ${channel.name}`} channel={channel} workspaceId={workspaceId} />
      </>
    )
  );
}
