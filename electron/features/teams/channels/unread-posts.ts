import type { Scope } from '../../../../shared/contract/teams/schemas';
import { clipped } from '../../../../shared/util/text';
import type { BriefingText } from '../../../agents/briefing';
import type { AgentHandle } from '../../../agents/handle';
import { labelled } from '../../../agents/labels';
import type { Database } from '../../../store/database';
import { forbidden } from '../actor';
import { AgentMemory } from '../agent-memory';
import type { Members } from '../members';
import { asMessage, hasPost, messageIdOf } from './post-message';
import type { PostStore, StoredPost } from './post-store';
import type { Readers } from './readers';

export const PAGE_POSTS = 100;
/** Of a post that is attached to a turn. `read_channel` gives all of it. */
const MAX_ATTACHED_CHARS = 3000;
/** For one read by an agent. */
const MAX_READ_CHARS = 16_000;
/** Roughly what a post's label adds to its text. */
const LABEL_CHARS = 60;

interface UnreadPostsDeps {
  db: Database;
  posts: PostStore;
  members: Members;
  readers: Readers;
}

/** Finds the posts that an agent has not had. Its cursor in each channel saves looking at the same posts again. */
export class UnreadPosts {
  private readonly deps: UnreadPostsDeps;
  /** By channel, the cursors that have moved since they were stored. Looking for posts must not cause a commit. */
  private readonly moved: AgentMemory<ReadonlyMap<string, number>>;

  constructor(deps: UnreadPostsDeps) {
    this.deps = deps;
    this.moved = new AgentMemory<ReadonlyMap<string, number>>(deps.db, new Map());
  }

  /** The cursors for an agent that reads these channels from now on. It gets no earlier post of a channel that it joins. */
  cursorsFor(agent: AgentHandle, channels: string[]): Record<string, number> {
    const cursorIn = (channel: string): number => this.cursorOf(agent, channel) ?? this.deps.posts.lastSeq();
    return Object.fromEntries(channels.map((channel) => [channel, cursorIn(channel)]));
  }

  /** Call this in a transaction that changes the agent anyway. */
  saveCursors(agent: AgentHandle): void {
    const { members } = this.deps;
    if (this.moved.get(agent).size === 0) return;
    members.change(agent, { cursors: this.cursorsFor(agent, members.get(agent).channels) });
    this.moved.set(agent, new Map());
  }

  /** As many as fit, to go with the agent's next turn. */
  forNextTurn(agent: AgentHandle, maxChars: number): BriefingText | undefined {
    const { channels } = this.deps.members.get(agent);
    const unread = channels.flatMap((channel) => this.inChannel(agent, channel)).sort((a, b) => a.seq - b.seq);
    const lines: string[] = [];
    let chars = 0;
    for (const post of unread) {
      const advice =
        post.text.length > MAX_ATTACHED_CHARS ? `\n(For the rest, call read_channel with after ${post.seq - 1}.)` : '';
      const line = labelled(asMessage({ ...post, text: clipped(post.text, MAX_ATTACHED_CHARS) })) + advice;
      chars += line.length + 1;
      if (chars > maxChars || lines.length === PAGE_POSTS) break;
      lines.push(line);
    }
    if (lines.length === 0) return undefined;
    const attached = unread.slice(0, lines.length);
    if (attached.length < unread.length) lines.push('(There are more posts: call read_channel.)');
    return { text: lines.join('\n'), markDelivered: (state) => this.markDelivered(agent, attached, state) };
  }

  /** What an agent gets from `read_channel`: the posts that it has not had, or all after a number. */
  read(
    agent: AgentHandle,
    channel: string,
    after: number | undefined,
    ownScope: Scope,
  ): { given: StoredPost[]; hasMore: boolean } {
    const { posts, members, readers } = this.deps;
    const cursor = this.cursorOf(agent, channel);
    if (cursor === undefined) throw forbidden(agent, `it does not read #${channel}`);
    const scope = members.get(agent).allWorkspaces ? {} : ownScope;
    const page =
      after === undefined
        ? this.inChannel(agent, channel)
        : posts.after(channel, after, PAGE_POSTS, scope, members.familyIdOf(agent));
    const readable = page.filter((post) => readers.mayRead(agent, post));
    let chars = 0;
    const given = readable.filter(({ text }, index) => {
      chars += text.length + LABEL_CHARS;
      return index === 0 || chars <= MAX_READ_CHARS;
    });
    if (after === undefined || after <= cursor) this.markDelivered(agent, given, 'delivered');
    return { given, hasMore: given.length < readable.length || page.length >= PAGE_POSTS };
  }

  /** Undefined unless the agent reads the channel. */
  private cursorOf(agent: AgentHandle, channel: string): number | undefined {
    const { cursors } = this.deps.members.get(agent);
    if (!Object.hasOwn(cursors, channel)) return undefined;
    return Math.max(cursors[channel] ?? 0, this.moved.get(agent).get(channel) ?? 0);
  }

  /** At least a page of unread posts, if there are that many. The cursor moves up to the first of them. */
  private inChannel(agent: AgentHandle, channel: string): StoredPost[] {
    const { posts, members, readers } = this.deps;
    const cursor = this.cursorOf(agent, channel) ?? 0;
    const found: StoredPost[] = [];
    let skippedTo = cursor;
    for (let seq = cursor; found.length < PAGE_POSTS; ) {
      const page = posts.after(channel, seq, PAGE_POSTS, {}, members.familyIdOf(agent));
      for (const post of page) {
        seq = post.seq;
        if (readers.mayRead(agent, post) && isNewTo(agent, post)) found.push(post);
        else if (found.length === 0) skippedTo = seq;
      }
      if (page.length < PAGE_POSTS) break;
    }
    if (skippedTo > cursor) this.moved.set(agent, new Map(this.moved.get(agent)).set(channel, skippedTo));
    return found;
  }

  /** Writes the posts to the agent's transcript, and returns the ids of the new messages. */
  private markDelivered(agent: AgentHandle, posts: StoredPost[], state: 'sent' | 'delivered'): string[] {
    const fresh = posts.filter((post) => isNewTo(agent, post));
    agent.commit(() => {
      for (const post of fresh) agent.transcript.writeMessage(asMessage(post), { id: messageIdOf(post), state });
      this.saveCursors(agent);
    });
    return fresh.map(messageIdOf);
  }
}

function isNewTo(agent: AgentHandle, post: StoredPost): boolean {
  return post.senderId !== agent.record.id && !hasPost(agent, post);
}
