import type { AccountKind } from './accounts';
import type { Abilities, Mode, View } from './agent';

export interface Model {
  id: string;
  label: string;
  efforts: string[];
  isDefault: boolean;
  /** The full name that an alias stands for. */
  resolved?: string;
  isTextOnly?: boolean;
}

/** One of the provider's own commands or skills. */
export interface SlashCommand {
  /** As it is written in a message, with its sign: `/compact`, `$deploy`. */
  name: string;
  description: string;
}

/** What an agent's composer can offer. */
export interface Offers {
  models: Model[];
  commands: SlashCommand[];
}

/** A setting of one provider. Without `choices` it is free text. Left out, the mode decides. */
export interface OptionField {
  key: string;
  label: string;
  choices?: readonly string[];
  /** It sets permissions, so full access excludes it. */
  isPermission: boolean;
}

/** It runs any command, and so has no modes. */
export const isShell = ({ modes }: Pick<ProviderInfo, 'modes'>): boolean => modes.length === 0;

/** What a provider is and can do, whatever is installed. */
export interface ProviderInfo {
  id: string;
  label: string;
  views: View[];
  /** Empty for a provider that has no model, effort or permissions. */
  modes: Mode[];
  options: OptionField[];
  /** The kinds of account that it takes beside its own login. */
  accounts?: AccountKind[];
  /** An endpoint's context window and output limit can be set. */
  takesModelSizes?: boolean;
  /** An agent may report otherwise once it runs. */
  can: { resume: boolean; transcript: boolean } & Partial<Abilities>;
}

/** What asking the installed CLI found. */
export interface Probe {
  state: 'ready' | 'signed-out' | 'missing' | 'broken';
  path?: string;
  version?: string;
  /** What is wrong, and the command that fixes it. */
  advice?: { text: string; command?: string };
  models: Model[];
  commands?: SlashCommand[];
}

export interface Diagnosis {
  version: string;
  home: string;
  providers: (ProviderInfo & Probe)[];
  /** What is wrong apart from the providers, one sentence each. */
  problems: string[];
}
