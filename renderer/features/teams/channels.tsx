import { type ReactNode, useState } from 'react';
import { senderName } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { Channel } from '../../../shared/contract/teams/schemas';
import { listed } from '../../../shared/util/text';
import { agentsSelector } from '../../shell/agent-map';
import { call } from '../../shell/bridge';
import { useHost } from '../../shell/store';
import { hasUnsent, useUnsent } from '../../shell/use-unsent';
import { ErrorText } from '../../ui/error-text';
import { Choice } from '../../ui/field';
import { showToast } from '../../ui/toasts';
import { Entry, ExpandableText, MessageForm } from './parts';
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
              <ExpandableText text={text} />
            </Entry>
          ))}
        </ul>
      </div>
      <MessageForm
        name={postKey(workspaceId, channel)}
        onType={onType}
        label={`Post to #${channel}`}
        button="Post"
        send={send}
      >
        <span className="dim small grow">@name wakes an agent</span>
      </MessageForm>
    </>
  );
}

const subscriptionsOf = ({ name, team }: Agent): string => `${name} ${team?.channels} ${team?.allWorkspaces}`;

const selectSubscriptions = agentsSelector(subscriptionsOf, (agents) => agents.map(subscriptionsOf).join());

export function Channels(): ReactNode {
  const readers = useHost(selectSubscriptions);
  const [typedIn, keepTypedIn] = useUnsent<{ workspaceId?: string | null; channel?: string }>('post to', {}, (form) =>
    hasUnsent(postKey(form.workspaceId, form.channel)),
  );
  const [chosenWorkspace, setWorkspace] = useState(typedIn.workspaceId);
  const workspaceId = useWorkspaceId(chosenWorkspace);
  const { value: channels = [] } = useTeam('posts', `${workspaceId} ${readers}`, () =>
    call('channel.list', { workspaceId }),
  );
  const [chosen, setChosen] = useState(typedIn.channel);
  const [mostActive] = channels.toSorted((a, b) => b.lastSeq - a.lastSeq || b.readers.length - a.readers.length);
  // Pin the channel, so that a post in another one does not switch it while the user types.
  if (!chosen && mostActive) setChosen(mostActive.name);
  const channel = channels.find(({ name }) => name === chosen) ?? mostActive;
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
