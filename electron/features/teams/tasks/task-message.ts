// The message that gives a task to its holder. Each attempt has its own.
import type { Task } from '../../../../shared/contract/teams/schemas';
import type { ReplyTarget } from '../../../agents/outbox-entry';
import type { MessageContent } from '../../../agents/transcript';

export const messageIdOf = ({ id, attempts }: Task): string => `task:${id}:${attempts}`;

export const messageOf = ({ id, text, from }: Task): MessageContent => ({
  text,
  from,
  via: { kind: 'task', task: id },
});

export const replyTargetsOf = ({ id, attempts }: Task): ReplyTarget[] => [
  { to: { task: id, attempt: attempts }, next: [] },
];
