import { z } from 'zod';
import type { SlashCommand } from '../../../shared/contract/providers/schemas';
import { isImage, withoutImages } from '../kit/attachments';
import type { Message } from '../provider';
import { type Connection, RpcError } from './connection';
import { turnSchema } from './protocol';

const CLIENT_ID_PREFIX = 'muster:';

/** The TUI's commands that the app-server has a call for. */
export const COMMANDS: SlashCommand[] = [
  { name: '/compact', description: 'Summarise the conversation to free context' },
  { name: '/review', description: 'Review the uncommitted changes, or what the text after it says' },
];

/** The id of Muster's message that an item stands for. It confirms the outbox's row and does not become a second one. */
export const messageIdOf = (clientId: string | undefined): string | undefined =>
  clientId?.startsWith(CLIENT_ID_PREFIX) ? clientId.slice(CLIENT_ID_PREFIX.length) : undefined;

export const clientIdOf = ({ id }: Message): string => CLIENT_ID_PREFIX + id;

export function commandIn({ text }: Message): [method: string, params: object] | undefined {
  if (text.trim() === '/compact') return ['thread/compact/start', {}];
  const instructions = /^\/review(\s.*|)$/s.exec(text)?.[1]?.trim();
  if (instructions === undefined) return undefined;
  return ['review/start', { target: instructions ? { type: 'custom', instructions } : { type: 'uncommittedChanges' } }];
}

/** Returns the id of the turn that took it, unless it is a command. */
export async function sendMessage(
  connection: Connection,
  message: Message,
  { threadId, turnId }: { threadId?: string; turnId?: string },
): Promise<string | undefined> {
  const { text, attachments, isSteer } = message;
  const command = commandIn(message);
  if (command) return void (await connection.call(command[0], { threadId, ...command[1] }));
  const input = [
    { type: 'text', text: [text, ...withoutImages(attachments)].join('\n') },
    ...attachments.filter(isImage).map((path) => ({ type: 'localImage', path })),
  ];
  const params = { threadId, clientUserMessageId: clientIdOf(message), input };
  try {
    if (isSteer && turnId) {
      await connection.call('turn/steer', { ...params, expectedTurnId: turnId });
      return turnId;
    }
  } catch (error) {
    // The turn ended first, so the message starts the next.
    if (!(error instanceof RpcError && /no active turn/.test(error.message))) throw error;
  }
  return z.object({ turn: turnSchema }).safeParse(await connection.call('turn/start', params)).data?.turn.id;
}
