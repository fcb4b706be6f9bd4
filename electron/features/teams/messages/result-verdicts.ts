import type { Verdict } from '../../../../shared/contract/verdicts/schemas';
import { blamed, flagText, verdictText } from '../../../../shared/format/verdict-wording';
import { listed } from '../../../../shared/util/text';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { OutboxEntry } from '../../../agents/outbox-entry';
import type { Verdicts } from '../../verdicts/verdicts';

function noteOf(verdict: Verdict): string {
  const { flags, check } = verdict;
  const details = [...(check?.failedTests.slice(1) ?? []), ...blamed(flags).map(flagText)];
  return `${verdictText(verdict)}${details.length > 0 ? ` (${listed(details, 5)})` : ''}`;
}

/** Keeps a child's result in its parent's queue until the child's files have a verdict, and adds that to it. */
export class ResultVerdicts {
  private readonly agents: Agents;
  private readonly verdicts: Verdicts;

  constructor(agents: Agents, verdicts: Verdicts) {
    this.agents = agents;
    this.verdicts = verdicts;
  }

  /** Whether the sender has a verdict, or will have one when its turn ends. */
  isDue(sender: AgentHandle): boolean {
    return sender.record.state.turn !== undefined || this.verdicts.afterTurn(sender) !== undefined;
  }

  blockedReason({ routing }: OutboxEntry): string | undefined {
    const name = routing?.awaitsVerdict && this.agents.get(routing.answerOf)?.record.name;
    return name ? `Waiting for the verdict on the files of ${name}` : undefined;
  }

  /** The agent may be either the sender or the recipient. */
  onAnnounced(changed: AgentHandle): void {
    const { id } = changed.record;
    for (const asker of this.agents.all())
      for (const entry of asker.outbox.entries)
        if (entry.routing?.awaitsVerdict && (asker === changed || entry.routing.answerOf === id))
          this.settle(asker, entry.id);
  }

  private settle(asker: AgentHandle, messageId: string): void {
    const { entries } = asker.outbox;
    const at = entries.findIndex(({ id }) => id === messageId);
    const { routing, from, isSent } = entries[at] ?? {};
    if (!routing?.awaitsVerdict || isSent) return;
    const sender = this.agents.get(routing.answerOf);
    const isLive = sender !== undefined && !sender.isDisposed;
    const verdict = isLive ? this.verdicts.afterTurn(sender) : undefined;
    const { via } = asker.outbox.read(messageId);
    // A task's result is given during the turn. The sender may then ask something, and must not wait behind it.
    const isTurnEnding =
      isLive &&
      !verdict &&
      this.isFromOpenTurn(sender, asker, messageId) &&
      !entries.slice(at + 1).some((later) => later.from === from);
    if (verdict?.state === 'checking' || isTurnEnding) return;
    asker.commit(() => {
      if (verdict && via && via.kind !== 'post' && verdict.reason !== 'no-repository')
        asker.outbox.changeVia(messageId, { ...via, verdict: noteOf(verdict) });
      asker.outbox.changeEntry(messageId, { routing: { ...routing, awaitsVerdict: undefined } });
    });
  }

  private isFromOpenTurn(sender: AgentHandle, asker: AgentHandle, messageId: string): boolean {
    return sender.record.state.turn !== undefined && asker.outbox.read(messageId).via?.kind === 'result';
  }
}
