import { randomUUID } from 'node:crypto';
import { FROM_USER } from '../../../shared/contract/address';
import type { Receipt } from '../../../shared/contract/agents/turns';
import { MusterError } from '../../../shared/contract/errors';
import { counted, excerpt } from '../../../shared/util/text';
import type { AgentHandle, SendParams } from '../../agents/handle';
import { commandLine } from '../../platform/processes';
import { capture } from '../../platform/spawn';
import { stopTree } from '../../platform/stop-tree';
import type { AccountEnvironments } from '../accounts/environments';
import type { SessionRoots } from '../history/session-roots';
import type { MirrorScanner } from './scanner';
import type { MirrorSlice } from './state';

const QUEUE_TIMEOUT_MS = 30_000;
/** The text is passed as one argument of a command. */
const MAX_QUEUED_BYTES = 100_000;

interface ActionsDeps {
  slice: MirrorSlice;
  accountEnvironments: AccountEnvironments;
  sessionRoots: SessionRoots;
  scanner: MirrorScanner;
}

/** The two things that Muster can do to a session in another process: queue a message, and end the process. */
export class MirrorActions {
  private readonly deps: ActionsDeps;

  constructor(deps: ActionsDeps) {
    this.deps = deps;
  }

  async send(agent: AgentHandle, { text, id = randomUUID(), how, attachments }: SendParams): Promise<Receipt> {
    const { slice, accountEnvironments } = this.deps;
    const { provider, transcript } = agent;
    const { name, cwd, settings } = agent.record;
    const file = slice.get(agent)?.file;
    const args = file && provider.sessionFiles?.queueArguments?.(file.id, text);
    if (!args)
      throw new MusterError(
        'unsupported',
        `${name} runs outside Muster, and ${provider.info.label} cannot take messages from Muster; type in its terminal.`,
      );
    if (how !== 'queue' || attachments.length > 0 || Buffer.byteLength(text) > MAX_QUEUED_BYTES || text.includes('\0'))
      throw new MusterError(
        'unsupported',
        `${name} runs outside Muster, so you can only queue plain text of up to 100 kB for it.`,
      );
    const { probe, env } = await accountEnvironments.forLaunch(provider, settings.account);
    const known = transcript.findMessage(id)?.receipt;
    if (known) return known;
    if (!slice.get(agent)?.owner)
      throw new MusterError('not-running', `${name} has ended; adopt its session to continue.`);
    agent.commit(() => {
      transcript.writeMessage({ text, from: FROM_USER }, { id, state: 'sent' });
      slice.update(agent, ({ sent }) => sent.push(id));
    });
    const { code, stderr, timedOut } = await capture(probe.path, args, { env, cwd, timeoutMs: QUEUE_TIMEOUT_MS });
    if (code !== 0)
      this.failUnlessSettled(agent, {
        id,
        state: timedOut ? 'uncertain' : 'failed',
        reason: excerpt(stderr) || 'The CLI did not answer.',
      });
    return transcript.findMessage(id)?.receipt ?? { id, state: 'uncertain' };
  }

  async stop(agent: AgentHandle, isConfirmed: boolean): Promise<void> {
    const { slice, sessionRoots, scanner } = this.deps;
    const { name, provider } = agent.record;
    const { owner, root } = slice.get(agent) ?? {};
    if (!owner) return;
    if (!isConfirmed) {
      const others = sessionRoots.ownersIn({ provider, root }).filter(({ pid }) => pid === owner.pid).length - 1;
      const sharing = others > 0 ? `, which has ${counted(others, 'other session')} too` : '';
      const process = `pid ${owner.pid} (${excerpt(commandLine(owner.pid), 80)})${sharing}`;
      throw new MusterError(
        'needs-confirmation',
        `${name} runs outside Muster, in ${process}. Stopping it ends that process.`,
      );
    }
    const survivors = await stopTree({ roots: [owner] });
    if (survivors.length > 0)
      throw new MusterError('uncertain', `${name} may still be running: pid ${survivors.join(', ')} did not end.`);
    await scanner.scanNow();
  }

  /** The session's file may have shown the message meanwhile, or its process may have ended. */
  private failUnlessSettled(agent: AgentHandle, receipt: Receipt): void {
    const { slice } = this.deps;
    const state = slice.get(agent);
    if (!state?.sent.includes(receipt.id)) return;
    agent.commit(() => {
      slice.set(agent, { ...state, sent: state.sent.filter((id) => id !== receipt.id) });
      agent.outbox.setReceipt(receipt);
    });
  }
}
