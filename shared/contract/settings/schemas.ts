import { z } from 'zod';
import { MODES, VIEWS } from '../agents/constants';
import { absolutePathSchema } from '../fields';

const MIN_MEMORY_MB = 100;

const line = z.string().trim().max(1000);
const fontName = line.regex(/^[^"\\\n]*$/, 'must be the name of a font');
const clock = z.string().regex(/^(([01]\d|2[0-3]):[0-5]\d)?$/, 'must be a time such as 22:00');

const acpAgentSchema = z.strictObject({
  id: z.string().regex(/^[a-z][a-z0-9-]{0,31}$/, 'must be a short name of small letters, digits and dashes'),
  command: line.min(1, 'must not be empty'),
});
export type AcpAgent = z.output<typeof acpAgentSchema>;

/** The user's settings for the whole app. An empty string means Muster's default. */
export const preferencesSchema = z.object({
  theme: z.enum(['system', 'light', 'dark']),
  textFont: fontName,
  codeFont: fontName,
  terminalFontSize: z.number().int().min(8).max(32),
  screenReader: z.boolean(),
  editor: line,
  /** By provider, the program to run in place of the one that is found. */
  programs: z.record(z.string().max(32), absolutePathSchema),
  acpAgents: z.array(acpAgentSchema).max(32),
  defaultProvider: line,
  defaultView: z.enum(['', ...VIEWS]),
  defaultMode: z.enum(['', ...MODES]).exclude(['full']),
  notifyDone: z.boolean(),
  notifyFailed: z.boolean(),
  notifyRequest: z.boolean(),
  sound: z.boolean(),
  quietFrom: clock,
  quietUntil: clock,
  startAtLogin: z.boolean(),
  keepAwake: z.boolean(),
  continueAtReset: z.boolean(),
  /** Muster runs the check after each turn by itself. */
  autoCheck: z.boolean(),
  /** Failing work is sent back to its agent, unless that agent is set otherwise. */
  autoRepair: z.boolean(),
  showMirrors: z.boolean(),
  /** 0 is never. */
  sleepMinutes: z.number().min(0).max(10_080),
  maxLive: z.number().int().min(1).max(1000),
  /** How many agents start at once. 0 goes by the machine's cores and memory. */
  maxLaunches: z.number().int().min(0).max(1000),
  /** How many jobs run at once. 0 goes by the machine too. */
  maxJobs: z.number().int().min(0).max(1000),
  /** An agent or a job whose processes hold more is stopped. 0 is half of the machine's memory. */
  memoryLimitMb: z
    .number()
    .int()
    .max(2 ** 24)
    .refine(
      (mb) => mb === 0 || mb >= MIN_MEMORY_MB,
      `must be at least ${MIN_MEMORY_MB} MB, or 0 for half of the machine's`,
    ),
  /** By action, the chord that replaces its own, or an empty string for none. */
  keys: z.record(
    z.string().max(32),
    z.string().regex(/^(((Ctrl|Alt|Shift|Cmd)\+){0,4}[!-~]{1,12})?$/, 'must be a chord such as Ctrl+Shift+K'),
  ),
});
export type Preferences = z.output<typeof preferencesSchema>;
