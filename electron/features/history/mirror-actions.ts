// The two things that Muster can do to a session in another process.

import { randomUUID } from 'node:crypto';
import { FROM_USER } from '../../../shared/contract/address';
import type { Receipt } from '../../../shared/contract/agents/turns';
import type { CommandParams } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { counted, excerpt } from '../../../shared/util/text';
import type { MirrorRecord } from '../../agents/record';
import type { Supervisor } from '../../agents/supervisor';
import { commandLine } from '../../platform/processes';
import { capture } from '../../platform/spawn';
import { stopTree } from '../../platform/stop-tree';
import type { History } from './history';

const QUEUE_TIMEOUT_MS = 30_000;
/** The text is one argument of a command. */
const MAX_QUEUED_BYTES = 100_000;

export async function sendToMirror(
  history: History,
  agent: Supervisor,
  { text, id = randomUUID(), how, attachments }: CommandParams<'agent.send'>,
): Promise<Receipt> {
  const { name, cwd, settings } = agent.record;
  const { ledger } = agent;
  const mirror = agent.record.mirror as MirrorRecord;
  const args = agent.provider.sessionFiles?.queueArguments?.(mirror.file.id, text);
  if (!args)
    throw new MusterError(
      'unsupported',
      `${name} runs outside Muster, and ${agent.provider.info.label} takes no messages from there; type in its terminal.`,
    );
  if (how !== 'queue' || attachments.length > 0 || Buffer.byteLength(text) > MAX_QUEUED_BYTES || text.includes('\0'))
    throw new MusterError(
      'unsupported',
      `${name} runs outside Muster, so it can only be queued a plain text of up to 100 kB.`,
    );
  const { probe, env } = await history.around.accounts.equip(
    history.around.registry.find(agent.record.provider),
    settings.account,
  );
  const known = ledger.findMessage(id)?.receipt;
  if (known) return known;
  if (!mirror.owner) throw new MusterError('not-running', `${name} has ended; adopt its session to go on.`);
  ledger.commit(() => {
    ledger.writeMessage({ text, from: FROM_USER }, { id, state: 'sent' });
    mirror.sent.push(id);
  });
  const { code, stderr, timedOut } = await capture(probe.path, args, { env, cwd, timeoutMs: QUEUE_TIMEOUT_MS });
  if (code !== 0 && mirror.sent.includes(id))
    ledger.commit(() => {
      mirror.sent = mirror.sent.filter((other) => other !== id);
      ledger.setReceipt({
        id,
        state: timedOut ? 'uncertain' : 'failed',
        reason: excerpt(stderr) || 'It did not answer.',
      });
    });
  return ledger.findMessage(id)?.receipt ?? { id, state: 'uncertain' };
}

export async function stopMirror(history: History, agent: Supervisor, isConfirmed: boolean): Promise<void> {
  const { name, provider } = agent.record;
  const { owner, root } = agent.record.mirror as MirrorRecord;
  if (!owner) return;
  const others = history.ownersIn({ provider, root }).filter(({ pid }) => pid === owner.pid).length - 1;
  const process = `pid ${owner.pid} (${excerpt(commandLine(owner.pid), 80)})${others > 0 ? `, which has ${counted(others, 'other session')} too` : ''}`;
  if (!isConfirmed)
    throw new MusterError('needs-confirmation', `${name} runs outside Muster, in ${process}, which would be ended.`);
  const survivors = await stopTree({ roots: [owner] });
  if (survivors.length > 0)
    throw new MusterError('uncertain', `${name} may still be running: pid ${survivors.join(', ')} did not end.`);
  await history.mirrors.refresh();
}
