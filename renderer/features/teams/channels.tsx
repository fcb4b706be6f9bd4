import { type ReactNode, useState } from 'react';
import { senderName } from '../../../shared/contract/address';
import type { Channel } from '../../../shared/contract/teams/schemas';
import { listed } from '../../../shared/util/text';
import { call } from '../../shell/bridge';
import { ErrorText } from '../../shell/dialog';
import { useHost } from '../../shell/store';
import { hasUnsent, useUnsent } from '../../shell/use-unsent';
import { Choice } from '../../ui/field';
import { showToast } from '../../ui/toasts';
import { Entry, Words, Writer } from './parts';
import { useTeam } from './use-team';
import { useWorkspaceId, WorkspaceChoice } from './workspace-choice';

interface PostsProps {
  channel: Channel;
  workspaceId: string | null | undefined;
  onType(): void;
}

const postKey = (workspaceId: string | null | undefined, channel: string | undefined): string =>
  `post ${workspaceId} ${channel}`;

function Posts({ channel: { name: channel, readers }, workspaceId, onType }: PostsProps): ReactNode {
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
      <Writer
        name={postKey(workspaceId, channel)}
        onType={onType}
        label={`Post to #${channel}`}
        button="Post"
        send={send}
      >
        <span className="dim small grow">@name wakes an agent</span>
      </Writer>
    </>
  );
}

export function Channels(): ReactNode {
  const readers = useHost(({ agents }) =>
    agents.map(({ name, team }) => `${name} ${team?.channels} ${team?.allWorkspaces}`).join(),
  );
  const [typedIn, keepTypedIn] = useUnsent<{ workspaceId?: string | null; channel?: string }>('post to', {}, (form) =>
    hasUnsent(postKey(form.workspaceId, form.channel)),
  );
  const [chosenWorkspace, setWorkspace] = useState(typedIn.workspaceId);
  const workspaceId = useWorkspaceId(chosenWorkspace);
  const { value: channels = [] } = useTeam('posts', `${workspaceId} ${readers}`, () =>
    call('channel.list', { workspaceId }),
  );
  const [chosen, setChosen] = useState(typedIn.channel);
  const [liveliest] = channels.toSorted((a, b) => b.lastSeq - a.lastSeq || b.readers.length - a.readers.length);
  // A post elsewhere must not take away the channel that the user writes in.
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
        <Posts
          key={`${workspaceId} ${channel.name}`}
          channel={channel}
          workspaceId={workspaceId}
          onType={() => keepTypedIn({ workspaceId, channel: channel.name })}
        />
      </>
    )
  );
}
