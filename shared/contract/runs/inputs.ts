import { z } from 'zod';
import { MODES } from '../agents/constants';
import { settingsShape } from '../agents/inputs';
import { absolutePathSchema } from '../fields';
import { memberShape } from '../teams/inputs';

/** How the agent of an unattended run is launched. */
export const launchShape = {
  cwd: absolutePathSchema,
  provider: z.string().optional(),
  file: z.string().min(1).optional(),
  mode: z.enum(MODES).optional(),
  model: settingsShape.model,
  effort: settingsShape.effort,
  account: settingsShape.account,
  limits: memberShape.limits,
};
