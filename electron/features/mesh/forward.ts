// Commands that name another host or one of its agents.

import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { GUESTS, isRemote } from '../../../shared/contract/address';
import type { Agent } from '../../../shared/contract/agents/schemas';
import type { CommandInput, CommandName, CommandParams, CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import type { PeerWorkspace } from '../../../shared/contract/mesh/schemas';
import { parse } from '../../../shared/contract/parse';
import type { Comment } from '../../../shared/contract/review/schemas';
import { MAX_TEAM_TEXT_CHARS } from '../../../shared/contract/teams/constants';
import { excerpt, listed } from '../../../shared/util/text';
import { isInside } from '../../platform/real-paths';
import {
  commentMessages,
  markViewed,
  NO_NOTES,
  placeComments,
  type ReviewNotes,
  withComment,
  withoutComments,
  withViewed,
} from '../review/review-notes';
import { asAgent, forbidden } from '../teams/policies';
import type { Actor } from '../teams/teams';
import { ANSWERS_WITH_AGENT, offline } from './calls';
import { DEED_OF } from './gate';
import type { Member } from './member';
import { agentSchema } from './presence-payload';
import { bringWork } from './transfer';

/** A wait is asked for in pieces, so that one that is given up ends on the other host too. */
const WAIT_PIECE_SECONDS = 60;
/** An agent here can write to an agent there and wait for it. Only the user controls one. */
const FOR_AGENTS = new Set<CommandName>(['agent.list', 'agent.get', 'agent.wait', 'agent.send', 'self.await']);

interface Target extends ReturnType<Member['peers']['find']> {
  member: Member;
  actor: Actor;
}

type Handlers = {
  [Name in CommandName]?: (
    params: CommandParams<Name>,
    target: Target,
  ) => CommandResults[Name] | Promise<CommandResults[Name]>;
};

async function ask<Name extends CommandName>(
  { member, peer, id, actor }: Omit<Target, 'agent' | 'id'> & { id?: string },
  name: Name,
  params: object,
): Promise<CommandResults[Name]> {
  if (isRemote(peer)) throw new MusterError('unsupported', `${peer} runs outside Muster, and takes only messages.`);
  if (!member.peers.isOnline(peer)) throw offline(peer);
  const result = await member.calls.request(peer, name, { ...params, agent: id } as CommandInput<Name>, actor.signal);
  if (!ANSWERS_WITH_AGENT.test(name)) return result;
  return member.peers.shown(peer, parse(agentSchema, result)) as CommandResults[Name];
}

/** It goes on through the time that the host is offline. */
async function wait({ until, timeoutSeconds }: CommandParams<'agent.wait'>, target: Target): Promise<Agent> {
  const { member, actor, agent, peer } = target;
  const deadline = performance.now() + (timeoutSeconds ?? Number.POSITIVE_INFINITY) * 1000;
  const left = (): number => Math.max(0, Math.min((deadline - performance.now()) / 1000, WAIT_PIECE_SECONDS));
  const pause = (seconds: number): Promise<void> =>
    delay(seconds * 1000, undefined, { signal: actor.signal, ref: false });
  for (;;) {
    const now = member.peers.find(agent.id).agent;
    if ((now.stale || isRemote(peer)) && until.includes(now.status)) return now;
    const hasAll = await Promise.race([member.letters.arrived(target.id), pause(Math.min(left(), 0.5))]);
    try {
      if (hasAll && !isRemote(peer)) return await ask(target, 'agent.wait', { until, timeoutSeconds: left() });
    } catch (error) {
      if (!(error instanceof MusterError && ['timeout', 'offline', 'uncertain'].includes(error.code))) throw error;
    }
    if (performance.now() >= deadline) {
      const { stale, status } = member.peers.find(agent.id).agent;
      throw new MusterError(
        'timeout',
        `${agent.name} is still ${stale ? 'offline' : status} after ${timeoutSeconds} s.`,
      );
    }
    await pause(Math.min(left(), 0.1));
  }
}

const reviewOf = ({ member, agent }: Target): ReviewNotes => member.notes.of(agent.id).review ?? NO_NOTES;

function saveReview({ member, agent }: Target, review: ReviewNotes): ReviewNotes {
  member.notes.save(agent.id, { review });
  return review;
}

const mark = ({ member, agent }: Target, unread: boolean, snoozedUntil?: number): Agent =>
  member.notes.show(agent.id, { mark: { turnAt: agent.lastTurn?.at, unread, snoozedUntil } });

/** On their present lines, or while that host is away as they were written. */
async function commentsOf(target: Target): Promise<Comment[]> {
  const { comments } = reviewOf(target);
  if (comments.length === 0) return [];
  const place = async (): Promise<Comment[]> => {
    const { from, to, files } = await ask(target, 'review.changes', {});
    return placeComments(comments, {
      files,
      diffOf: ({ path, oldPath }) => ask(target, 'review.file', { from, to, path, oldPath }),
    });
  };
  return place().catch(() => comments);
}

/** Of two machines' workspaces, those of one name are taken for the same project. */
function counterpart(all: PeerWorkspace[], name: string | undefined, where: string): PeerWorkspace {
  const [found, another] = all.filter((workspace) => workspace.name === name);
  if (found && !another) return found;
  const paths = listed(all.map(({ path }) => path)) || 'none';
  throw new MusterError('untrusted', `Name the folder with --cwd; of trusted workspaces, ${where} has ${paths}.`);
}

const handlers: Handlers = {
  'agent.get': (_, { agent }) => agent,
  'agent.wait': wait,
  'agent.send': (params, target) => {
    const { member, actor } = target;
    if (params.how === 'queue') return member.letters.send(actor, params);
    if (actor.self) throw forbidden(actor.self, `it did not start ${target.agent.name}`);
    return ask(target, 'agent.send', params);
  },
  // The mesh protocol has neither field.
  'agent.remove': ({ operationId: _id, losses: _losses, ...params }, target) => ask(target, 'agent.remove', params),
  'self.await': async (_, { member, actor, agent }) => ({
    text: await member.teams.mail.takeAnswer(asAgent(actor), [agent.id, agent.name]),
  }),
  'transcript.page': (params, { member, peer, id }) => {
    if (isRemote(peer)) return { rows: member.notes.of(peer).rows ?? [], hasEarlier: false, late: [], live: [] };
    return member.following.page(peer, { ...params, agent: id });
  },

  'agent.markRead': (_, target) => mark(target, false),
  'agent.markUnread': ({ snoozeMinutes }, target) =>
    mark(target, true, snoozeMinutes && Date.now() + snoozeMinutes * 60_000),
  'agent.mute': ({ isMuted }, { member, agent }) => member.notes.show(agent.id, { isMuted }),
  'composer.read': (_, { member, agent }) => ({
    draft: member.notes.of(agent.id).draft ?? { text: '', attachments: [] },
    history: [],
  }),
  'composer.save': ({ draft }, { member, agent }) => {
    member.notes.save(agent.id, { draft });
    return null;
  },
  'composer.findFiles': () => [],
  'file.find': () => ({}),

  'review.changes': async (params, target) => {
    if (params.scope === 'unreviewed')
      throw new MusterError('unsupported', 'The last review is known only on the host of the agent.');
    const changes = await ask(target, 'review.changes', params);
    return { ...changes, files: withViewed(reviewOf(target), changes.files) };
  },
  'review.markViewed': (file, target) => {
    saveReview(target, markViewed(reviewOf(target), file));
    return null;
  },
  'review.comments': (_, target) => commentsOf(target),
  'review.comment': ({ agent: _, blob: _blob, ...comment }, target) => {
    saveReview(target, withComment(reviewOf(target), comment));
    return null;
  },
  'review.send': async ({ agent }, target) => {
    const comments = await commentsOf(target);
    const receipts = [];
    for (const { text, comments: sent } of commentMessages(comments, MAX_TEAM_TEXT_CHARS)) {
      receipts.push(await target.member.letters.send(target.actor, { agent, text, how: 'queue', attachments: [] }));
      saveReview(target, withoutComments(reviewOf(target), sent));
    }
    return { id: '', state: 'queued', ...receipts[0], count: comments.length };
  },
  'branch.bring': async ({ cwd: given, id, confirmed }, target) => {
    const { member, agent, peer } = target;
    const { work, workspaces } = member.mesh.around;
    const there = member.peers.get(peer).workspaces.find((workspace) => workspace.id === agent.workspaceId);
    const repositories = workspaces.list().filter(({ trusted, branch }) => trusted && branch);
    const cwd = given ?? counterpart(repositories, there?.name, 'this host').path;
    const { setup } = await work.setup.confirmed((await workspaces.admit(cwd)).workspace.id);
    if (setup && confirmed !== true && !(confirmed || []).includes(setup))
      throw new MusterError(
        'needs-confirmation',
        `Your setup command, \`${excerpt(setup)}\`, would run here on the code of ${agent.name}, which \`muster diff ${agent.name}\` shows.`,
      );
    const [shell, { leftOut }] = await bringWork(work, {
      id,
      name: agent.name.replace('@', '-').slice(0, 56),
      cwd,
      fetch: (known) => ask(target, 'branch.pack', { known }),
    });
    return { ...shell.describe(), leftOut };
  },
};

/** A folder that is none of that host's stands for its workspace of the same name. */
function start(member: Member, { host = '', ...wanted }: CommandParams<'agent.start'>, actor: Actor): Promise<Agent> {
  const { name: peer, workspaces } = member.peers.get(host);
  const isThere = workspaces.some(({ path }) => isInside(path, wanted.cwd));
  const cwd = isThere ? wanted.cwd : counterpart(workspaces, basename(wanted.cwd), peer).path;
  return ask({ member, peer, actor }, 'agent.start', { ...wanted, cwd });
}

function agentsOf({ peers }: Member, { host = '' }: CommandParams<'agent.list'>): Agent[] {
  const wanted = host === GUESTS ? host : peers.get(host).name;
  return peers.agents().filter((agent) => agent.host === wanted);
}

export async function forward(member: Member, name: CommandName, params: object, actor: Actor): Promise<unknown> {
  const { self } = actor;
  if (self && !FOR_AGENTS.has(name)) throw forbidden(self, "only the user controls another host's agents");
  if (self && member.teams.policies.isClosed(self)) throw forbidden(self, 'its policy is closed to other hosts');
  await member.settled;
  if (name === 'agent.list') return agentsOf(member, params);
  if (name === 'agent.start') return start(member, params as CommandParams<'agent.start'>, actor);
  const target = { ...member.peers.find((params as { agent: string }).agent), member, actor };
  const handler = handlers[name] as ((params: object, target: Target) => unknown) | undefined;
  if (handler) return handler(params, target);
  if (DEED_OF[name]) return ask(target, name, params);
  const advice = name.startsWith('land.')
    ? `\`muster bring ${target.agent.name}\` brings its work here to land`
    : name.startsWith('terminal.')
      ? 'terminals stay off the mesh, so use `muster attach`'
      : `do that on ${target.peer}`;
  throw new MusterError('unsupported', `${target.agent.name} is on another host; ${advice}.`);
}
