import type { ProviderInfo } from './schemas';

/** A shell runs any command, and so has no permission modes. */
export const isShell = ({ modes }: Pick<ProviderInfo, 'modes'>): boolean => modes.length === 0;
