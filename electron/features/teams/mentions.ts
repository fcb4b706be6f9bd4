// Who is named in a post, and why a name woke nobody.
import { quote } from 'shell-quote';
import { at } from '../../../shared/contract/address';
import type { Supervisor } from '../../agents/supervisor';
import type { StoredPost } from '../../store/posts';
import { areFamily } from './families';
import type { Teams } from './teams';

/** `@name`, in any letter case, with nothing joined to either end but a full stop. `@name@host` is another name. */
export function mentions(text: string, name: string): boolean {
  const escaped = name.normalize().replaceAll('.', '\\.');
  return new RegExp(`(?<![\\p{L}\\p{N}_])@${escaped}(?![.@]?[\\p{L}\\p{M}\\p{N}_-])`, 'iu').test(text.normalize());
}

/** A bare name from another host is one of that host's own. */
export function isMentioned({ afar }: Teams, { record: { name } }: Supervisor, { text, peer }: StoredPost): boolean {
  return (afar !== undefined && mentions(text, at(name, afar.name))) || (!peer && mentions(text, name));
}

function whyMissed({ scopes, channels }: Teams, agent: Supervisor, post: StoredPost): string | undefined {
  const { name, member, workspaceId } = agent.record;
  const send = `Write to it with \`muster send ${quote([name])}\``;
  const arrange = `muster arrange ${quote([name])} --channels ${[...member.channels, post.channel].join()}`;
  if (!scopes.includes(post, agent)) return `it is in the workspace ${scopes.nameOf(workspaceId)}. ${send}`;
  if (!member.channels.includes(post.channel))
    return `it does not read #${post.channel}. ${send}${post.senderId ? '' : `, or add the channel with \`${arrange}\``}`;
  if (!channels.mayRead(agent, post)) return 'a policy keeps the post from it';
  return agent.outbox.isFull ? 'its queue is full, so it gets the post with a later turn' : undefined;
}

/** A sentence for each mention that woke nobody. An agent is not told of one that a closed policy hides from it. */
export function missedMentions(teams: Teams, post: StoredPost): string[] {
  const { policies, roster, afar } = teams;
  const sender = roster.get(post.senderId);
  const isHidden = (agent: Supervisor): boolean =>
    sender !== undefined && !areFamily(sender, agent) && (policies.isClosed(sender) || policies.isClosed(agent));
  const here = teams
    .all()
    .filter((agent) => agent !== sender && isMentioned(teams, agent, post) && !isHidden(agent))
    .filter((agent) => !agent.ledger.findMessage(`post:${post.seq}`))
    .flatMap((agent) => {
      const cause = whyMissed(teams, agent, post);
      return cause ? `${agent.record.name} was not woken: ${cause}.` : [];
    });
  const away = sender && policies.isClosed(sender) ? [] : (afar?.posts.missedBy(post) ?? []);
  const cause = `it does not read #${post.channel} in this repository, or one of the two hosts does not allow it`;
  return [...here, ...away.map((name) => `${name} was not woken: ${cause}.`)];
}
