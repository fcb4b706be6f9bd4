import { z } from 'zod';
import { usedTokensSchema } from '../../store/charges';
import {
  listOrEmpty,
  objectOrDefaults,
  optional,
  optionalFlag,
  optionalNumber,
  optionalText,
  recordOrEmpty,
} from '../kit/schemas';
import type { DriverContext } from '../provider';
import { closedSchema } from './login-paths';
import { messageSchema, optionSchema, permissionSchema } from './protocol';

const totalsSchema = usedTokensSchema.extend({ costUsd: z.number() });
export type Totals = z.infer<typeof totalsSchema>;

const promptSchema = z.object({
  id: z.string(),
  messageId: z.string(),
  startedAt: optionalNumber,
  isCancelled: optionalFlag,
  /** A line could not be read. After this much silence that line counts as the reply. */
  quietMs: optionalNumber,
  /** Its turn was ended as unknown, and opens again if the agent continues. */
  isGivenUp: optionalFlag,
  /** The agent has reported a cost for it. */
  hasCost: optionalFlag,
  /** Its reply, while its tokens are being counted. */
  end: optional(z.object({ reply: messageSchema, at: z.number() })),
});

/** The state of one launch. */
export const launchSchema = objectOrDefaults({
  /** The replies of the handshake, by request id, so that the next host can continue from any step of it. */
  replies: recordOrEmpty(messageSchema),
  isReady: optionalFlag,
  /** The script that brings Muster's tools to an agent with no HTTP transport. Absent if there are no tools. */
  toolBridge: optionalText,
  /** The agent has been given its standing instructions. */
  isInstructed: optionalFlag,
  options: listOrEmpty(optionSchema),
  /** The agent offers its modes in the older `modes` field, and `options` holds a stand-in for them. */
  hasOldModes: optionalFlag,
  /** The names of the agent's commands, once it has listed them. */
  commands: optional(z.array(z.string())),
  /** The running prompt. */
  prompt: optional(promptSchema),
  /** Open permission requests, by the id that the user answers. */
  asks: recordOrEmpty(z.object({ rpcId: z.union([z.string(), z.number()]), options: permissionSchema.shape.options })),
  /** The id of the message whose chunks are the live text. */
  chunksOf: optionalText,
  /** The user has allowed something for the session, which the agent remembers until its process ends. */
  hasRemembered: optionalFlag,
  /** In the sandbox: the folder of the gates' stages, and what no permission request may name. */
  confined: optional(z.object({ stages: z.string(), closed: closedSchema })),
  /** The launch went through the preset's companion, which keeps the fields below. */
  hasCompanion: optionalFlag,
  /** For the session and each subagent's, the part of its totals that has been added to turns. */
  countedBySession: optional(z.record(z.string(), totalsSchema)),
  /** The ids of subagents' open permission requests. */
  subagentAsks: optional(z.array(z.string())),
  /** By the agent's own mode, the permissions that it denies for some patterns only. */
  partlyDenied: optional(z.record(z.string(), z.array(z.string()))),
  /** The agent could not be made to ask for permission, so it may run only with full access. */
  isUnasking: optionalFlag,
});
export type LaunchMemory = z.infer<typeof launchSchema>;

export const memorySchema = z.object({
  /** The session's running total, as last reported. */
  cost: optional(z.object({ sessionId: z.string(), amount: z.number() })),
  /** The transcript has said what the sandbox cannot do for an agent that the user added. */
  isLimitNoted: optionalFlag,
  launch: launchSchema,
});

export type Context = DriverContext<z.infer<typeof memorySchema>>;
