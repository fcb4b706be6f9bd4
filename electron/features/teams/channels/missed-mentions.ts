import { quote } from 'shell-quote';
import type { AgentHandle } from '../../../agents/handle';
import type { Members } from '../member';
import type { Policies } from '../policies';
import type { MeshLink } from '../remote-teams';
import type { Scopes } from '../scopes';
import { hasPost } from './post-message';
import type { StoredPost } from './post-store';
import type { Readers } from './readers';

interface MissedMentionsDeps {
  members: Members;
  readers: Readers;
  policies: Policies;
  scopes: Scopes;
  meshLink: MeshLink;
}

/** Tells the writer of a post why a mention woke nobody. */
export class MissedMentions {
  private readonly deps: MissedMentionsDeps;

  constructor(deps: MissedMentionsDeps) {
    this.deps = deps;
  }

  /** One sentence for each. An agent is not told about another that a closed policy hides from it. */
  of(post: StoredPost, sender: AgentHandle | undefined): string[] {
    const { members, readers, policies, meshLink } = this.deps;
    const local = members
      .all()
      .filter((agent) => agent !== sender && readers.isMentioned(agent, post) && !hasPost(agent, post))
      .filter((agent) => !sender || policies.maySee(sender, agent))
      .flatMap((agent) => {
        const cause = this.causeOf(agent, post);
        return cause ? `${agent.record.name} was not woken: ${cause}.` : [];
      });
    const remote = sender && policies.isClosed(sender) ? [] : (meshLink.current?.posts.missedBy(post) ?? []);
    const cause = `it does not read #${post.channel} in this repository, or one of the two hosts does not allow it`;
    return [...local, ...remote.map((name) => `${name} was not woken: ${cause}.`)];
  }

  private causeOf(agent: AgentHandle, post: StoredPost): string | undefined {
    const { members, readers, scopes } = this.deps;
    const { name, workspaceId } = agent.record;
    const { channels } = members.get(agent);
    const send = `Write to it with \`muster send ${quote([name])}\``;
    const arrange = `muster arrange ${quote([name])} --channels ${[...channels, post.channel].join()}`;
    if (!scopes.includes(post, agent)) return `it is in the workspace ${scopes.nameOf(workspaceId)}. ${send}`;
    if (!channels.includes(post.channel))
      return `it does not read #${post.channel}. ${send}${post.senderId ? '' : `, or add the channel with \`${arrange}\``}`;
    if (!readers.mayRead(agent, post)) return 'a policy keeps the post from it';
    return agent.outbox.isFull ? 'its queue is full, so it gets the post with a later turn' : undefined;
  }
}
