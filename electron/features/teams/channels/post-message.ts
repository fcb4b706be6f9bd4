// A post as a message in an agent's transcript. That row is the proof that the agent has had the post.
import type { Post } from '../../../../shared/contract/teams/schemas';
import type { AgentHandle } from '../../../agents/handle';
import type { MessageContent } from '../../../agents/transcript';

export const messageIdOf = ({ seq }: Post): string => `post:${seq}`;

export const asMessage = ({ seq, channel, from, text }: Post): MessageContent => ({
  text,
  from,
  via: { kind: 'post', channel, seq },
});

export const hasPost = ({ transcript }: AgentHandle, post: Post): boolean =>
  transcript.findMessage(messageIdOf(post)) !== undefined;
