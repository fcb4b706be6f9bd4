/** The IPC channels between the preload and the main process. */
export const CHANNELS = {
  call: 'call',
  desktop: 'desktop',
  session: 'session',
  event: 'event',
  terminal: 'terminal',
} as const;
