/** The commands that a workspace's setup file can define. */
export const SCRIPTS = ['setup', 'run', 'check', 'teardown'] as const;
export type Script = (typeof SCRIPTS)[number];
