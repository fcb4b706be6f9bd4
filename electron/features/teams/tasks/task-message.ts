// The message that gives a task to its holder. Each attempt has its own.
import type { Task } from '../../../../shared/contract/teams/schemas';
import { clipped } from '../../../../shared/util/text';
import type { AgentHandle } from '../../../agents/handle';
import { escapeLabels } from '../../../agents/labels';
import type { ReplyTarget } from '../../../agents/outbox-entry';
import type { MessageContent } from '../../../agents/transcript';

const MAX_HAND_OVER_CHARS = 20_000;

export const messageIdOf = ({ id, attempts }: Task): string => `task:${id}:${attempts}`;

/** Whether the task's message still waits in the holder's queue. */
export const isQueuedFor = ({ outbox }: AgentHandle, task: Task): boolean =>
  outbox.entries.some(({ id, isSent }) => id === messageIdOf(task) && !isSent);

export const messageOf = ({ id, text, from }: Task): MessageContent => ({
  text,
  from,
  via: { kind: 'task', task: id },
});

export const replyTargetsOf = ({ id, attempts }: Task): ReplyTarget[] => [
  { to: { task: id, attempt: attempts }, next: [] },
];

export const handOverText = ({ id, text }: Task): string =>
  [
    `This work is task ${id}, which you now hold. It began as:`,
    escapeLabels(clipped(text, MAX_HAND_OVER_CHARS)).replace(/^/gm, '> '),
    `Do not repeat what is done already. End it by calling finish_task with the id ${id}.`,
  ].join('\n\n');
