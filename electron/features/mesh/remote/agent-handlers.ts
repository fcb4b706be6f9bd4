import { setTimeout as delay } from 'node:timers/promises';
import { isRemote } from '../../../../shared/contract/address';
import * as contract from '../../../../shared/contract/agents/commands';
import type { Agent } from '../../../../shared/contract/agents/schemas';
import type { CommandParams } from '../../../../shared/contract/command';
import { MusterError } from '../../../../shared/contract/errors';
import { asAgent } from '../../teams/actor';
import { waitForAnswer } from '../../teams/messages/answer-waits';
import type { MessageSender } from '../messaging/message-sender';
import type { ReceiptWaits } from '../messaging/receipt-waits';
import type { Peers } from '../presence/peers';
import type { CallClient } from './call-client';
import type { RemoteHandlers, Target } from './handlers';
import type { TranscriptFollower } from './transcript-follower';

/** A long wait is sent as several short ones, so that it also ends on the other host soon after it is cancelled. */
const MAX_FORWARDED_WAIT_SECONDS = 60;

interface AgentHandlerDeps {
  calls: CallClient;
  peers: Peers;
  sender: MessageSender;
  receiptWaits: ReceiptWaits;
  transcriptFollower: TranscriptFollower;
}

/** Reading, messaging and controlling an agent of another host. */
export function agentHandlers(deps: AgentHandlerDeps): RemoteHandlers {
  const { calls, peers, sender, receiptWaits, transcriptFollower } = deps;

  /** Keeps waiting while the agent's host is offline. */
  async function wait({ until, timeoutSeconds }: CommandParams<'agent.wait'>, target: Target): Promise<Agent> {
    const { actor, agent, peer } = target;
    const isGuest = isRemote(peer);
    const deadline = performance.now() + (timeoutSeconds ?? Number.POSITIVE_INFINITY) * 1000;
    const secondsLeft = (atMost: number): number =>
      Math.max(0, Math.min((deadline - performance.now()) / 1000, atMost));
    const pause = (seconds: number): Promise<void> =>
      delay(secondsLeft(seconds) * 1000, undefined, { signal: actor.signal, ref: false });
    for (;;) {
      const current = peers.findAgent(agent.id).agent;
      if ((current.stale || isGuest) && until.includes(current.status)) return current;
      // An agent whose message is still in transit would look idle.
      const hasAllMessages = await Promise.race([receiptWaits.allReceivedBy(target.id), pause(0.5)]);
      try {
        const input = { until, timeoutSeconds: secondsLeft(MAX_FORWARDED_WAIT_SECONDS) };
        if (hasAllMessages && !isGuest) return await calls.forward(target, contract.wait, input);
      } catch (error) {
        if (!(error instanceof MusterError && ['timeout', 'offline', 'uncertain'].includes(error.code))) throw error;
      }
      if (performance.now() >= deadline) {
        const { stale, status } = peers.findAgent(agent.id).agent;
        throw new MusterError(
          'timeout',
          `${agent.name} is still ${stale ? 'offline' : status} after ${timeoutSeconds} s.`,
        );
      }
      await pause(0.1);
    }
  }

  return {
    'agent.get': (_, { agent }) => agent,
    'agent.wait': wait,
    'agent.send': (input, target) =>
      input.how === 'queue' ? sender.send(target.actor, target, input) : calls.forward(target, contract.send, input),
    // Release 0.1.0 refuses a field that it does not know, so this one is sent only when it is set.
    'agent.stop': (input, target) =>
      calls.forward(target, contract.stop, { ...input, discardDraft: input.discardDraft || undefined }),
    // The mesh protocol has neither field.
    'agent.remove': ({ operationId: _id, losses: _losses, ...input }, target) =>
      calls.forward(target, contract.remove, input),
    'self.await': async (_, { actor, agent }) => ({
      text: await waitForAnswer(asAgent(actor), [agent.id, agent.name]),
    }),
    'transcript.page': (input, { peer, id }) =>
      isRemote(peer)
        ? { rows: peers.annotationOf(peer).rows ?? [], hasEarlier: false, late: [], live: [] }
        : transcriptFollower.readPage(peer, { ...input, agent: id }),
    // Its files are on the other host.
    'composer.findFiles': () => [],
    'file.find': () => ({}),
  };
}
