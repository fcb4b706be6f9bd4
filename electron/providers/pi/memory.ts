import { z } from 'zod';
import { failureSchema } from '../../../shared/contract/agents/turns';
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

/** The state of one launch. */
export const launchSchema = objectOrDefaults({
  isReady: optionalFlag,
  /** A random id for the prompt that opened the turn. */
  promptId: optionalText,
  /** When the last message was sent. */
  sentAt: optionalNumber,
  /** Why the model's last answer failed. The turn itself ends only when pi has settled. */
  failure: optional(failureSchema),
  isAborted: optionalFlag,
  /** An answer of the model has begun, and its end has not been read. */
  isAnswering: optionalFlag,
  /** A line could not be read, and pi has not yet said whether it is still working. */
  isInDoubt: optionalFlag,
  contextWindow: optionalNumber,
  /** For each open request, the scope that "allow for this session" would grant. */
  asks: recordOrEmpty(z.string()),
  /** The scopes that the user has allowed for the session. */
  allowed: listOrEmpty(z.string()),
});

export const memorySchema = z.object({ launch: launchSchema });
export type Context = DriverContext<z.infer<typeof memorySchema>>;

/** Some endpoints number their calls from 0 in each turn. */
export const rowKeyOf = ({ memory }: Context, toolCallId: string): string => `${memory.launch.promptId}:${toolCallId}`;
