// Work that nobody watches: one turn from start to end, and schedules.
import { z } from 'zod';
import { dayAndTime } from '../format/wording';
import { type EndedTurn, MODES } from './agent';
import type { Tokens } from './row';
import { absolutePathSchema, nameSchema, settingsShape, textSchema } from './settings';
import { confirmedSchema, memberShape } from './team-commands';

export const DEFAULT_RUN_SECONDS = 3600;

const launchShape = {
  cwd: absolutePathSchema,
  provider: z.string().optional(),
  file: z.string().min(1).optional(),
  mode: z.enum(MODES).optional(),
  model: settingsShape.model,
  effort: settingsShape.effort,
  account: settingsShape.account,
  limits: memberShape.limits,
};

const scheduleSchema = z.strictObject({
  name: nameSchema.refine((name) => name.length <= 40, 'must be at most 40 characters'),
  cron: z.string().trim().max(200),
  /** Left out, it is this machine's. */
  timezone: z.string().trim().max(100).optional(),
  prompt: textSchema.optional(),
  ...launchShape,
});

export interface ScheduledRun {
  /** When it was due. */
  at: number;
  state: 'started' | 'missed' | 'skipped' | 'failed';
  agentId?: string;
  agent?: string;
  reason?: string;
}

export interface Schedule extends z.output<typeof scheduleSchema> {
  timezone: string;
  /** Absent while it is paused. */
  nextAt?: number;
  /** Newest first. */
  runs: ScheduledRun[];
}

export interface RunResult extends Pick<EndedTurn, 'outcome'> {
  answer: string;
  /** The answer as JSON, which fits the schema. */
  value?: unknown;
  sessionId?: string;
  /** Its name, if it stays on the roster. */
  agent?: string;
  tokens?: Tokens;
  costUsd?: number;
  /** What it asked for and was refused, since nobody was there. */
  denied: string[];
}

const name = z.string().min(1);

export const unattendedSchemas = {
  /** Fails unless the turn is completed. Called again with the same `id`, it waits for the same turn. */
  'agent.run': z.strictObject({
    ...launchShape,
    id: z.uuid().optional(),
    prompt: textSchema,
    confirmed: confirmedSchema,
    schema: z.union([z.boolean(), z.record(z.string(), z.json())], 'must be a JSON Schema').optional(),
    timeoutSeconds: z.number().positive().max(2_000_000).default(DEFAULT_RUN_SECONDS),
    worktree: z.boolean().default(false),
    keep: z.boolean().default(false),
  }),
  'schedule.list': z.strictObject({}),
  'schedule.add': scheduleSchema.extend({ confirmed: confirmedSchema }),
  'schedule.remove': z.strictObject({ name }),
  'schedule.pause': z.strictObject({ name, isPaused: z.boolean() }),
  'schedule.runNow': z.strictObject({ name }),
  /** The user has seen the runs that failed or were missed. */
  'schedule.dismiss': z.strictObject({}),
};

export interface UnattendedResults {
  'agent.run': RunResult;
  'schedule.list': Schedule[];
  'schedule.add': Schedule;
  'schedule.remove': null;
  'schedule.pause': Schedule;
  'schedule.runNow': Schedule;
  'schedule.dismiss': null;
}

export const describeNext = ({ nextAt, timezone }: Schedule): string =>
  nextAt === undefined ? 'paused' : dayAndTime(nextAt, timezone);

export function describeRun({ at, state, agent, reason }: ScheduledRun, timeZone: string): string {
  return `${dayAndTime(at, timeZone)}: ${state}${state === 'started' ? ` ${agent}` : ''}${reason ? `. ${reason}` : ''}`;
}
