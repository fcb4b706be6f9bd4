export const STRATEGIES = ['merge', 'squash', 'rebase'] as const;
export type Strategy = (typeof STRATEGIES)[number];
