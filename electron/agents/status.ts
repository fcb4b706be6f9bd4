import { z } from 'zod';
import type { Status } from '../../shared/contract/agents/constants';
import { contextUseSchema } from '../../shared/contract/agents/schemas';
import { type RowBody, turnFactsSchema } from '../../shared/contract/agents/transcript';
import {
  type EndedTurn,
  endedTurnSchema,
  type Failure,
  failureSchema,
  type Request,
  requestSchema,
} from '../../shared/contract/agents/turns';
import { MAX_TURN_FILES } from '../../shared/contract/limits';
import { TOOL_VERBS } from '../../shared/format/wording';
import { excerpt } from '../../shared/util/text';
import type { AgentEvent, Answer } from '../providers/provider';
import { chargeSchema } from '../store/charges';

/** Figures that a provider reported are dropped if they cannot be read back, since the agent can do without them. */
export const agentStateSchema = z.object({
  phase: z.enum(['starting', 'running', 'asleep', 'exited']),
  /** Since when its launch has waited for room on the machine. */
  queuedAt: z.number().optional(),
  /** What the evidence says outside a turn. */
  presence: z.enum(['idle', 'working', 'unknown']),
  turn: z
    .object({
      startedAt: z.number(),
      added: z.number(),
      removed: z.number(),
      summary: z.string().optional(),
      facts: turnFactsSchema.optional().catch(undefined),
      charges: z.array(chargeSchema).optional().catch(undefined),
      isCancelled: z.boolean().optional(),
    })
    .optional(),
  context: contextUseSchema.optional().catch(undefined),
  requests: z.array(requestSchema),
  dialog: z.string().optional(),
  activity: z.string().optional(),
  lastTurn: endedTurnSchema.optional().catch(undefined),
  /** A guard has tripped, and is the cause of an interruption. */
  guard: failureSchema.optional(),
  unread: z.boolean(),
  snoozedUntil: z.number().optional(),
  unavailable: z.array(z.string()),
  login: z.string().optional(),
  /** How to sign in, until a turn shows that the user has. */
  signInAdvice: z.string().optional(),
  since: z.number(),
  heardAt: z.number(),
});
export type AgentState = z.infer<typeof agentStateSchema>;

/** What a driver reports, and what Muster itself does to an agent. */
export type StatusEvent =
  | AgentEvent
  /** Its launch waits for room on the machine. */
  | { type: 'queued' }
  | { type: 'launching'; signInAdvice?: string }
  /** An open turn ends with it: `failed` if there is a failure, else `interrupted`. */
  | { type: 'stopped'; canResume: boolean; failure?: Failure }
  /** The processes could not be shown gone. */
  | { type: 'lost' }
  /** Without a failure, the user has answered it. */
  | { type: 'guard'; failure?: Failure }
  /** The user is interrupting the turn, and so withdraws its prompt. */
  | { type: 'cancelling'; isCancelled: boolean }
  | { type: 'answered'; request: Request; answer: Answer }
  /** The last turn left its task with no result. */
  | { type: 'unfinished'; summary: string }
  /** What an `unavailable` event said is no longer so. */
  | { type: 'available'; text: string }
  | { type: 'read' }
  | { type: 'unread'; snoozedUntil?: number };

export function initialState(at: number): AgentState {
  return {
    phase: 'starting',
    presence: 'unknown',
    requests: [],
    unread: false,
    unavailable: [],
    since: at,
    heardAt: at,
  };
}

export function statusOf({ phase, presence, turn, requests, dialog }: AgentState): Status {
  if (phase === 'asleep' || phase === 'exited') return phase;
  const waits = ({ isGranted, isAside }: Request): boolean => !isGranted && !(isAside && turn);
  if (requests.some(waits) || dialog !== undefined) return 'blocked';
  if (phase === 'starting') return 'starting';
  return turn ? 'working' : presence;
}

/** The one place where evidence becomes status. */
export function reduce(state: AgentState, event: StatusEvent, at: number): AgentState {
  const next = step(state, event, at);
  if (next === state || ['read', 'unread', 'unfinished'].includes(event.type)) return next;
  const status = statusOf(next);
  const changedAt = status === statusOf(state) ? state.since : at;
  const since = status === 'working' && next.turn ? next.turn.startedAt : changedAt;
  return { ...next, since, heardAt: Math.max(state.heardAt, at) };
}

function step(state: AgentState, event: StatusEvent, at: number): AgentState {
  if (event.type === 'read') return { ...state, unread: false, snoozedUntil: undefined };
  if (event.type === 'unread') return { ...state, unread: true, snoozedUntil: event.snoozedUntil };
  if (event.type === 'unfinished')
    return { ...state, lastTurn: state.lastTurn && { ...state.lastTurn, summary: event.summary, isUnfinished: true } };
  if (event.type === 'guard') {
    const { failure } = event;
    const lastTurn = failure && !state.turn ? ({ outcome: 'failed', failure, at } as const) : state.lastTurn;
    return { ...state, guard: state.turn && failure, lastTurn };
  }
  if (event.type === 'queued') return { ...step(state, { type: 'launching' }, at), queuedAt: state.queuedAt ?? at };
  if (event.type === 'launching') {
    const { lastTurn, unread, snoozedUntil, context, requests } = endTurn(state, { outcome: 'interrupted', at });
    const kept = { lastTurn, unread, snoozedUntil, context, requests: requests.filter(isAside) };
    return { ...initialState(at), ...kept, signInAdvice: event.signInAdvice };
  }
  // A late event from a process that is gone changes nothing, though a resume that fails can show it to be gone for good.
  if ((state.phase === 'asleep' || state.phase === 'exited') && event.type !== 'stopped') return state;

  switch (event.type) {
    case 'presence':
      return { ...state, phase: 'running', presence: event.presence };
    case 'dialog':
      return { ...state, dialog: event.text };
    case 'activity':
      return { ...state, activity: event.text && excerpt(event.text) };
    case 'heard':
      return { ...state };
    case 'turn-started':
      if (state.turn) return state;
      return {
        ...state,
        phase: 'running',
        turn: { startedAt: at, added: 0, removed: 0 },
        activity: undefined,
        requests: state.requests.filter((request) => !isAside(request)),
      };
    case 'turn-ended': {
      if (!state.turn) return state;
      const { outcome, failure, summary } = event;
      const signInAdvice = outcome === 'completed' ? undefined : state.signInAdvice;
      return { ...endTurn(state, { outcome, failure, summary, at }), presence: 'idle', signInAdvice };
    }
    case 'request': {
      const known = state.requests.find(({ id }) => id === event.request.id);
      const request = { ...event.request, at: known?.at ?? at };
      const requests = known
        ? state.requests.map((old) => (old === known ? request : old))
        : [...state.requests, request];
      return { ...state, requests };
    }
    case 'request-gone':
      return { ...state, requests: state.requests.filter(({ id }) => id !== event.id) };
    case 'attention':
      return { ...state, unread: true };
    case 'unavailable':
      return { ...state, unavailable: [...new Set([...state.unavailable, event.text])] };
    case 'available':
      return { ...state, unavailable: state.unavailable.filter((text) => text !== event.text) };
    case 'login':
      return { ...state, login: event.label };
    case 'cancelling':
      return state.turn ? { ...state, turn: { ...state.turn, isCancelled: event.isCancelled } } : state;
    case 'row':
      return withRow(state, event.body);
    case 'usage':
      return withUsage(state, event);
    case 'stopped': {
      const { failure, canResume } = event;
      const ended = endTurn(state, { outcome: failure ? 'failed' : 'interrupted', failure, at });
      return { ...cleared(ended), phase: canResume ? 'asleep' : 'exited', queuedAt: undefined, unavailable: [] };
    }
    case 'lost':
      return { ...cleared(endTurn(state, { outcome: 'interrupted', at })), phase: 'running' };
    case 'session':
    case 'settings':
    case 'applied':
    case 'title':
    case 'offers':
    case 'limits':
    case 'abilities':
    case 'live-dropped':
    case 'delivered':
    case 'undelivered':
    case 'returned':
    case 'answered':
      return state;
    default:
      return event satisfies never;
  }
}

const isAside = (request: Request): boolean => request.isAside === true;

function cleared(state: AgentState): AgentState {
  return { ...state, presence: 'unknown', requests: [], dialog: undefined, activity: undefined };
}

function endTurn(state: AgentState, reported: EndedTurn): AgentState {
  if (!state.turn) return state;
  const ended: EndedTurn = state.guard ? { ...reported, outcome: 'failed', failure: state.guard } : reported;
  const { added, removed } = state.turn;
  const summary = ended.summary ? excerpt(ended.summary) : state.turn.summary;
  const lastTurn = { ...ended, summary, ...(added + removed > 0 && { added, removed }) };
  const unread = state.unread || ended.outcome !== 'interrupted';
  const requests = ended.outcome === 'completed' ? state.requests.filter(isAside) : [];
  return {
    ...state,
    turn: undefined,
    guard: undefined,
    requests,
    activity: undefined,
    lastTurn,
    unread,
    snoozedUntil: undefined,
  };
}

function withUsage(state: AgentState, usage: Extract<StatusEvent, { type: 'usage' }>): AgentState {
  const { turn, context } = state;
  const facts = { ...turn?.facts };
  if (usage.forkPoint) facts.forkPoint = usage.forkPoint;
  const { tokens = context?.tokens, limit = context?.limit } = usage.context ?? {};
  return { ...state, context: tokens === undefined ? undefined : { tokens, limit }, turn: turn && { ...turn, facts } };
}

function withRow(state: AgentState, row: RowBody): AgentState {
  const { turn } = state;
  if (!turn) return state;
  if (row.kind === 'said' && row.parent === undefined)
    return { ...state, activity: undefined, turn: { ...turn, summary: excerpt(row.text) } };
  if (row.kind === 'thought') return { ...state, activity: 'Thinking' };
  if (row.kind !== 'tool') return state;

  const doing = excerpt(`${TOOL_VERBS[row.tool].present} ${row.title}`);
  if (row.state === 'active') return { ...state, activity: doing };
  const { added = 0, removed = 0 } = row.state === 'ok' ? row : {};
  const activity = state.activity === doing ? undefined : state.activity;
  const edited = (row.tool === 'edit' && row.state === 'ok' && row.files) || [];
  const files = [...new Set([...(turn.facts?.files ?? []), ...edited])].slice(0, MAX_TURN_FILES);
  const facts = files.length > 0 ? { ...turn.facts, files } : turn.facts;
  return { ...state, activity, turn: { ...turn, facts, added: turn.added + added, removed: turn.removed + removed } };
}
