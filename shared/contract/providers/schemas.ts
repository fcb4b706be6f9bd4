import { z } from 'zod';
import { ACCOUNT_KINDS } from '../accounts/constants';
import { MODES, VIEWS } from '../agents/constants';
import { abilitiesSchema } from '../agents/schemas';

export const modelSchema = z.object({
  id: z.string(),
  label: z.string(),
  efforts: z.array(z.string()),
  isDefault: z.boolean(),
  /** The full name that an alias stands for. */
  resolved: z.string().optional(),
  isTextOnly: z.boolean().optional(),
});
export type Model = z.infer<typeof modelSchema>;

/** One of the provider's own commands or skills. */
export const slashCommandSchema = z.object({
  /** As it is written in a message, with its prefix: `/compact`, `$deploy`. */
  name: z.string(),
  description: z.string(),
});
export type SlashCommand = z.infer<typeof slashCommandSchema>;

/** What an agent's composer can offer. */
export const offersSchema = z.object({ models: z.array(modelSchema), commands: z.array(slashCommandSchema) });
export type Offers = z.infer<typeof offersSchema>;

/** A setting of one provider. Without `choices` it is free text. If the user leaves it unset, the mode decides. */
export const optionFieldSchema = z.object({
  key: z.string(),
  label: z.string(),
  choices: z.array(z.string()).readonly().optional(),
  /** It sets permissions, so it cannot be combined with full access. */
  isPermission: z.boolean(),
});
export type OptionField = z.infer<typeof optionFieldSchema>;

/** What a provider is and can do, whether or not it is installed. */
export const providerInfoSchema = z.object({
  id: z.string(),
  label: z.string(),
  views: z.array(z.enum(VIEWS)),
  /** Empty for a provider that has no model, effort or permissions. */
  modes: z.array(z.enum(MODES)),
  options: z.array(optionFieldSchema),
  /** The kinds of account that it takes besides its own login. */
  accounts: z.array(z.enum(ACCOUNT_KINDS)).optional(),
  /** An endpoint's context window and output limit can be set. */
  takesModelSizes: z.boolean().optional(),
  /** An agent may report otherwise once it runs. */
  can: abilitiesSchema.partial().extend({ resume: z.boolean(), transcript: z.boolean() }),
});
export type ProviderInfo = z.infer<typeof providerInfoSchema>;

/** What Muster learned from running the installed CLI. */
export const probeSchema = z.object({
  state: z.enum(['ready', 'signed-out', 'missing', 'broken']),
  path: z.string().optional(),
  version: z.string().optional(),
  /** What is wrong, and the command that fixes it. */
  advice: z.object({ text: z.string(), command: z.string().optional() }).optional(),
  /** Set if this version works, but not in the sandbox mode. */
  sandboxAdvice: z.string().optional(),
  models: z.array(modelSchema),
  commands: z.array(slashCommandSchema).optional(),
});
export type Probe = z.infer<typeof probeSchema>;
