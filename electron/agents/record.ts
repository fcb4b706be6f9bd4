import { z } from 'zod';
import { VIEWS } from '../../shared/contract/agents/constants';
import { abilitiesSchema, pendingChangeSchema, settingsSchema } from '../../shared/contract/agents/schemas';
import { forkPointSchema, spentSchema } from '../../shared/contract/agents/transcript';
import { errorDataSchema } from '../../shared/contract/error-data';
import { sessionSchema } from '../providers/provider';
import { agentStateSchema } from './status';

/** Why a runtime is ending. It is stored first, so that the next host can finish a stop that this one began. */
const endingSchema = z.discriminatedUnion('kind', [
  /** The user or a parent stopped it. */
  z.object({ kind: z.literal('stop') }),
  /** It goes to sleep, and its next message wakes it. */
  z.object({ kind: z.literal('sleep') }),
  /** A pending change needs another launch. */
  z.object({ kind: z.literal('relaunch') }),
  /** The process of its view ended by itself. */
  z.object({ kind: z.literal('exited') }),
  z.object({ kind: z.literal('crashed'), cause: z.string() }),
  /** It held more memory than it may. */
  z.object({ kind: z.literal('over-limit'), message: z.string() }),
  /** The keeper is gone. `wasSeen` if it died while this host ran, and not earlier, as in a reboot. */
  z.object({ kind: z.literal('orphaned'), wasSeen: z.boolean().optional() }),
  z.object({ kind: z.literal('failed-launch'), problem: errorDataSchema }),
]);
export type Ending = z.infer<typeof endingSchema>;

/** The parts of an agent's policy that are fixed at its launch. */
const launchPolicySchema = z.object({ tools: z.string(), isInboxOpen: z.boolean() });
export type LaunchPolicy = z.infer<typeof launchPolicySchema>;

/** What every agent has. Features keep their own state in slices. This is a stored format: add to it, or migrate. */
export const recordSchema = z.object({
  id: z.string(),
  /** A `shell` is the user's own terminal. A `mirror` shows a session that runs outside Muster. */
  kind: z.enum(['agent', 'shell', 'mirror']),
  name: z.string(),
  provider: z.string(),
  view: z.enum(VIEWS),
  workspaceId: z.string(),
  cwd: z.string(),
  parentId: z.string().optional(),
  createdAt: z.number(),
  settings: settingsSchema,
  /** What the provider really uses, where the settings left it the choice. */
  applied: z.object({ model: z.string().optional(), effort: z.string().optional() }),
  /** Oldest first. The last is the current one. */
  sessions: z.array(
    sessionSchema.extend({ provider: z.string(), account: z.string().optional(), afterSeq: z.number().optional() }),
  ),
  /** How the next launch gets its session, if it does not simply resume the current one. */
  nextSession: z
    .object({ isFresh: z.boolean(), forkOf: forkPointSchema, mayUnarchive: z.boolean() })
    .partial()
    .optional(),
  pending: pendingChangeSchema.optional(),
  /** Where the agent has reported otherwise than its provider declares. */
  abilities: abilitiesSchema.partial().optional(),
  state: agentStateSchema,
  /** Present while it has processes. */
  launch: z.object({ tokenHash: z.string(), policy: launchPolicySchema, ending: endingSchema }).partial().optional(),
  spent: spentSchema.optional().catch(undefined),
  /** The part of `spent` that is from before the usage table had the ids of agents. */
  earlierSpent: spentSchema.optional().catch(undefined),
  exitCode: z.number().optional(),
  problem: errorDataSchema.optional(),
});
export type AgentRecord = z.infer<typeof recordSchema>;

/** Enough of an agent to say whether it may write in its folder. */
export type AgentPlan = Pick<AgentRecord, 'id' | 'kind' | 'workspaceId' | 'cwd' | 'settings'>;
