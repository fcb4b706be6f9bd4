// Commands that name another host or one of its agents.

import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { z } from 'zod';
import { allows, remoteAccessOf } from '../../../shared/contract/access';
import { GUESTS, isRemote } from '../../../shared/contract/address';
import * as agents from '../../../shared/contract/agents/commands';
import { type Agent, agentSchema } from '../../../shared/contract/agents/schemas';
import type { Command, CommandName, CommandParams, CommandResults } from '../../../shared/contract/command';
import { MusterError } from '../../../shared/contract/errors';
import { packBranch } from '../../../shared/contract/mesh/commands';
import type { PeerWorkspace } from '../../../shared/contract/mesh/schemas';
import { getChanges, getFile } from '../../../shared/contract/review/commands';
import type { Comment } from '../../../shared/contract/review/schemas';
import { MAX_TEAM_TEXT_CHARS } from '../../../shared/contract/teams/constants';
import { excerpt, listed } from '../../../shared/util/text';
import type { Roster } from '../../agents/roster';
import { agentNamedIn, type Call, isCallOf, type Router } from '../../core/call';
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
import { asAgent, resolveActor, type TeamActor } from '../teams/actor';
import { forbidden } from '../teams/policies';
import { offline } from './calls';
import type { Member } from './member';
import type { Mesh } from './mesh';
import { bringWork } from './transfer';

/** A long wait is sent as several short ones, so that it also ends on the other host soon after it is cancelled. */
const WAIT_PIECE_SECONDS = 60;

interface Target extends ReturnType<Member['peers']['find']> {
  member: Member;
  actor: TeamActor;
}

type Handlers = {
  [Name in CommandName]?: (
    params: CommandParams<Name>,
    target: Target,
  ) => CommandResults[Name] | Promise<CommandResults[Name]>;
};

/** Runs the command on the target's host. */
async function ask<Declared extends Command>(
  { member, peer, id, actor }: Omit<Target, 'agent' | 'id'> & { id?: string },
  command: Declared,
  params: object,
): Promise<z.output<Declared['output']>> {
  if (isRemote(peer)) throw new MusterError('unsupported', `${peer} runs outside Muster, and takes only messages.`);
  if (!member.peers.isOnline(peer)) throw offline(peer);
  const input = { ...params, agent: id } as z.input<Declared['input']>;
  const result = await member.calls.request(peer, command, input, actor.signal);
  return command.output === agentSchema ? (member.peers.shown(peer, result as Agent) as typeof result) : result;
}

/** Keeps waiting while the agent's host is offline. */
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
      if (hasAll && !isRemote(peer)) return await ask(target, agents.wait, { until, timeoutSeconds: left() });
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

/** The comments on their current lines. While the agent's host is offline, on the lines where they were written. */
async function commentsOf(target: Target): Promise<Comment[]> {
  const { comments } = reviewOf(target);
  if (comments.length === 0) return [];
  const place = async (): Promise<Comment[]> => {
    const { from, to, files } = await ask(target, getChanges, {});
    return placeComments(comments, {
      files,
      diffOf: ({ path, oldPath }) => ask(target, getFile, { from, to, path, oldPath }),
    });
  };
  return place().catch(() => comments);
}

/** Workspaces with the same name on two machines are assumed to be the same project. */
function counterpart(all: PeerWorkspace[], name: string | undefined, where: string): PeerWorkspace {
  const [found, another] = all.filter((workspace) => workspace.name === name);
  if (found && !another) return found;
  const paths = listed(all.map(({ path }) => path)) || 'none';
  throw new MusterError('untrusted', `Name the folder with --cwd; of trusted workspaces, ${where} has ${paths}.`);
}

/** The commands that this host answers itself, or changes before it sends them. The rest are forwarded as they are. */
export const remoteHandlers: Handlers = {
  'agent.get': (_, { agent }) => agent,
  'agent.wait': wait,
  'agent.send': (params, target) =>
    params.how === 'queue' ? target.member.letters.send(target.actor, params) : ask(target, agents.send, params),
  // Release 0.1.0 refuses a field that it does not know, so this one is sent only when it is set.
  'agent.stop': (params, target) =>
    ask(target, agents.stop, { ...params, discardDraft: params.discardDraft || undefined }),
  // The mesh protocol has neither field.
  'agent.remove': ({ operationId: _id, losses: _losses, ...params }, target) => ask(target, agents.remove, params),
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
    const changes = await ask(target, getChanges, params);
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
      fetch: (known) => ask(target, packBranch, { known }),
    });
    return { ...shell.describe(), leftOut };
  },
};

/** If the folder is in none of that host's workspaces, its workspace of the same name is used. */
function start(
  member: Member,
  { host = '', ...wanted }: CommandParams<'agent.start'>,
  actor: TeamActor,
): Promise<Agent> {
  const { name: peer, workspaces } = member.peers.get(host);
  const isThere = workspaces.some(({ path }) => isInside(path, wanted.cwd));
  const cwd = isThere ? wanted.cwd : counterpart(workspaces, basename(wanted.cwd), peer).path;
  return ask({ member, peer, actor }, agents.start, { ...wanted, cwd });
}

function agentsOf({ peers }: Member, { host = '' }: CommandParams<'agent.list'>): Agent[] {
  const wanted = host === GUESTS ? host : peers.get(host).name;
  return peers.agents().filter((agent) => agent.host === wanted);
}

async function forward(member: Member, call: Call, actor: TeamActor): Promise<unknown> {
  const { command, input } = call;
  const { name, access } = command;
  const { self } = actor;
  if (actor.kind === 'peer')
    throw new MusterError('forbidden', 'A host does not pass on the commands of another host.');
  if (self && !allows(access.remoteForAgents, input))
    throw forbidden(self, "only the user controls another host's agents");
  if (self && member.teams.policies.isClosed(self)) throw forbidden(self, 'its policy is closed to other hosts');
  await member.settled;
  if (isCallOf(call, agents.list)) return agentsOf(member, call.input);
  if (isCallOf(call, agents.start)) return start(member, call.input, actor);
  const target = { ...member.peers.find(agentNamedIn(call) ?? ''), member, actor };
  const handler = remoteHandlers[name as CommandName] as ((params: object, target: Target) => unknown) | undefined;
  if (remoteAccessOf(access)) return handler ? handler(input, target) : ask(target, command, input);
  const advice = name.startsWith('land.')
    ? `\`muster bring ${target.agent.name}\` brings its work here to land`
    : name.startsWith('terminal.')
      ? 'terminals stay off the mesh, so use `muster attach`'
      : `do that on ${target.peer}`;
  throw new MusterError('unsupported', `${target.agent.name} is on another host; ${advice}.`);
}

export function meshRouter(mesh: Mesh, roster: Roster): Router {
  return {
    checkPeer: (call, peer) => mesh.gate.check(call, peer),
    localize(call) {
      const agent = agentNamedIn(call);
      return agent === undefined ? call.input : { ...call.input, agent: mesh.local(agent) };
    },
    isRemote(call) {
      const { host } = call.input;
      return (host !== undefined && host !== mesh.member?.name) || isRemote(agentNamedIn(call) ?? '');
    },
    forward: (call) => forward(mesh.require(), call, resolveActor(roster, call.actor)),
  };
}
