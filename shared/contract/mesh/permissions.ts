export const PEER_PERMISSIONS = ['look', 'send', 'answer', 'start', 'stop', 'remove', 'attach'] as const;
export type PeerPermission = (typeof PEER_PERMISSIONS)[number];

export const PERMISSION_LABELS: Record<PeerPermission, string> = {
  look: 'read transcripts and changes',
  send: 'send messages, posts and tasks, and interrupt',
  answer: 'answer requests',
  start: 'start and resume agents',
  stop: 'stop agents',
  remove: 'remove agents',
  attach: 'use terminals',
};
