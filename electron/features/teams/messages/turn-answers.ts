import { MAX_TEAM_TEXT_CHARS } from '../../../../shared/contract/teams/constants';
import { clipped } from '../../../../shared/util/text';
import type { Agents } from '../../../agents/agents';
import type { AgentHandle } from '../../../agents/handle';
import type { Transcripts } from '../../../store/transcripts';
import type { PostPublisher } from '../channels/publisher';
import type { MemberTurn } from '../member';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import type { TaskOutcomes } from '../tasks/outcomes';
import { blockedAnswerText, type Delivery } from './delivery';
import { type PendingReplies, wasSentIn } from './pending-replies';
import { leadsToAnyTask } from './reply-targets';

interface TurnAnswersDeps {
  agents: Agents;
  transcripts: Transcripts;
  policies: Policies;
  pendingReplies: PendingReplies;
  // One for each kind of recipient: an agent, a channel, a task and another host.
  delivery: Delivery;
  publisher: PostPublisher;
  outcomes: TaskOutcomes;
  meshLink: MeshLink;
}

/** Sends the last words of a completed turn to where its questions came from, and nowhere else. */
export class TurnAnswers {
  private readonly deps: TurnAnswersDeps;

  constructor(deps: TurnAnswersDeps) {
    this.deps = deps;
  }

  send(agent: AgentHandle, turn: MemberTurn, hops: number): void {
    if (turn.pendingReplies.length === 0) return;
    const { agents, transcripts, policies, pendingReplies, delivery, publisher, outcomes, meshLink } = this.deps;
    const { id, name, state } = agent.record;
    const lastWords = transcripts.lastWords(id) ?? state.lastTurn?.summary;
    const text = clipped(lastWords ?? '(It ended its turn without a reply.)', MAX_TEAM_TEXT_CHARS);
    for (const target of turn.pendingReplies) {
      const { to, next: replyTo } = target;
      if ('task' in to) outcomes.onTurnCompleted(agent, to.task, text, hops);
      else if (turn.isSilent) {
        // An asker that holds a task would otherwise hold it for ever.
        if (leadsToAnyTask([target])) pendingReplies.sendNote(agent, [target], `${name} has nothing to answer.`, hops);
      } else if ('channel' in to) {
        if (!wasSentIn(turn, `#${to.channel}`, text)) publisher.answerMention(agent, to, text, { replyTo, hops });
      } else if ('remote' in to) {
        if (policies.isClosed(agent)) pendingReplies.sendNote(agent, [target], blockedAnswerText(name), hops);
        else if (!wasSentIn(turn, to.remote.asker, text))
          meshLink.current?.messages.reply(agent, to.remote, text, hops, false);
      } else {
        const asker = agents.get(to.agent);
        if (asker && !wasSentIn(turn, to.agent, text))
          delivery.answer(agent, asker, { text, via: { kind: 'answer' }, routing: { replyTo, hops, answerOf: id } });
      }
    }
  }
}
