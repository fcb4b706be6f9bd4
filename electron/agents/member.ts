// An agent's part in a team. It is stored with the agent's record.
import type { Request } from '../../shared/contract/agents/turns';
import type { CommandName } from '../../shared/contract/command';
import { DEFAULT_CHANNEL, type Limit } from '../../shared/contract/teams/constants';
import type { Limits, Scope, Tallies } from '../../shared/contract/teams/schemas';

/** One who asks from another host. */
export interface RemoteSender {
  peer: string;
  /** The id of its message or post. */
  re: string;
  /** As `name@host`. */
  asker: string;
  /** A task of its own waits for the answer. */
  isAwaited: boolean;
}

export type Address =
  | { agent: string }
  | { task: number; attempt: number }
  | { channel: string; asker?: string; family?: string; far?: RemoteSender; scope?: Scope }
  | { far: RemoteSender };

/** Where a question came from, and so where its answer goes. */
export interface Origin {
  to: Address;
  /** What the asker owed when it asked, and owes again once it has the answer. */
  next: Origin[];
}

/** What goes with a message that is part of a team's work. */
export interface Exchange {
  /** Who gets the last words of the turn that it leads to. */
  origins: Origin[];
  /** How many messages have followed each other with no work between. 0 for the user's. */
  hops: number;
  /** It answers a question of the recipient's, in this agent's name. */
  answerOf?: string;
}

/** What Muster does once the user has answered. */
export type Deed =
  | { type: 'call'; name: CommandName; input: unknown; subject: string }
  | { type: 'question' }
  | { type: 'guard'; limit: Limit };

/** A request of Muster's own. It outlasts the turn, the launch and the host. */
export interface Ask {
  request: Request;
  deed: Deed;
  origins: Origin[];
}

export interface TeamMembership {
  /** The id of its first ancestor, or of its team. Without it the agent heads a family of its own. */
  family?: string;
  team?: string;
  role?: string;
  channels: string[];
  publish: string[];
  limits: Limits;
  familyLimits: Tallies;
  /** Read with `readPolicy`. */
  policy?: unknown;
  isDetached?: boolean;
  allWorkspaces?: boolean;
}

export interface TeamMember extends TeamMembership {
  /** By channel, the last post that it has heard or that is from before it joined. */
  heard: Record<string, number>;
  turn: {
    owed: Origin[];
    hops: number;
    hasWorked?: boolean;
    isSilent?: boolean;
    /** The user has spoken in it, or is one of those that it owes. */
    isForUser?: boolean;
    /** Its last words are not sent to one who has them already. */
    lastSent?: { to: string; digest: string };
  };
  activity?: string;
  asks: Ask[];
  /** Calls that the user allowed while it was paused. They are made when it goes on. */
  approved?: Ask[];
  /** What the user has allowed it for this launch. */
  allowed: string[];
  /** It was stopped, interrupted or has failed, so it is given no task, and an answer does not wake it. */
  isSidelined?: boolean;
  /** The guard's request, its own or a relative's, that it waits for. */
  heldBy?: string;
  /** Its turn is being ended by a pause or a guard. Once that is done, `origins` is what it owed. */
  cut?: { origins?: Origin[] };
  /** A usage limit, a change of view or a hand-over has stopped its work. The turn that carries that work on owes these. */
  unfinished?: Origin[];
  /** Since the user last let it go on. */
  spent: Tallies;
  /** Since the user last spoke to it. */
  unattended: Tallies;
}

/** Whether the last words of the present turn are the user's to read, and not only a teammate's. */
export const answersUser = ({ turn }: TeamMember): boolean => turn.owed.length === 0 || turn.isForUser === true;

export function newMember(given: Partial<TeamMembership> = {}, lastPost = 0): TeamMember {
  const { channels = [DEFAULT_CHANNEL], publish = channels, limits = {}, familyLimits = {} } = given;
  const { family, team, role, policy, isDetached, allWorkspaces } = given;
  return {
    family,
    team,
    role,
    channels,
    publish,
    limits,
    familyLimits,
    policy,
    isDetached,
    allWorkspaces,
    heard: Object.fromEntries(channels.map((channel) => [channel, lastPost])),
    turn: { owed: [], hops: 0 },
    asks: [],
    allowed: [],
    spent: {},
    unattended: {},
  };
}
