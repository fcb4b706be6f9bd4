export interface Action {
  label: string;
  menu: 'File' | 'Agent' | 'Changes' | 'View' | 'Terminal';
  /** Pressed with Cmd on macOS and with Ctrl+Shift elsewhere. */
  key?: string;
}

/** The one list behind the palette, the menus and the shortcuts. */
export const actions = {
  'new-agent': { label: 'New agent', menu: 'File', key: 'N' },
  'new-team': { label: 'New team', menu: 'File' },
  'new-race': { label: 'New race', menu: 'File' },
  'new-shell': { label: 'New shell', menu: 'File', key: 'T' },
  'add-folder': { label: 'Add folder', menu: 'File', key: 'O' },
  history: { label: 'History and search', menu: 'File', key: 'K' },
  providers: { label: 'Providers: accounts, skills and MCP servers', menu: 'File' },
  usage: { label: 'Usage and limits', menu: 'File' },
  schedules: { label: 'Schedules', menu: 'File' },
  mesh: { label: 'Other machines: the mesh', menu: 'File' },
  'close-tab': { label: 'Close tab', menu: 'File', key: 'W' },
  settings: { label: 'Settings', menu: 'File', key: ',' },
  diagnostics: { label: 'Export diagnostics', menu: 'File' },
  quit: { label: 'Quit Muster', menu: 'File', key: 'Q' },
  'next-needing': { label: 'Next agent that needs you', menu: 'Agent', key: 'J' },
  inbox: { label: 'Go to the inbox', menu: 'Agent', key: 'I' },
  compose: { label: 'Write a message', menu: 'Agent', key: 'M' },
  'switch-view': { label: 'Switch between terminal and chat', menu: 'Agent', key: 'E' },
  'new-session': { label: 'New session', menu: 'Agent' },
  compact: { label: 'Compact the conversation', menu: 'Agent' },
  review: { label: 'Have the agent review itself', menu: 'Agent' },
  'mark-unread': { label: 'Mark as unread', menu: 'Agent', key: 'U' },
  mute: { label: 'Mute agent', menu: 'Agent' },
  unmute: { label: 'Unmute agent', menu: 'Agent' },
  rename: { label: 'Rename agent', menu: 'Agent' },
  retitle: { label: 'Change the title', menu: 'Agent' },
  interrupt: { label: 'Interrupt agent', menu: 'Agent', key: '.' },
  'interrupt-and-drop': { label: 'Interrupt and drop the queue', menu: 'Agent' },
  stop: { label: 'Stop agent', menu: 'Agent' },
  resume: { label: 'Resume agent', menu: 'Agent' },
  adopt: { label: 'Continue in Muster', menu: 'Agent' },
  'hand-over': { label: 'Hand over to another account or provider', menu: 'Agent' },
  export: { label: 'Export the transcript', menu: 'Agent' },
  rules: { label: 'Team rules of the agent', menu: 'Agent' },
  detach: { label: 'Detach from its parent', menu: 'Agent' },
  'pause-all': { label: 'Pause everything', menu: 'Agent', key: 'H' },
  'resume-all': { label: 'Resume everything', menu: 'Agent' },
  remove: { label: 'Remove agent', menu: 'Agent' },
  'show-changes': { label: 'Review changes', menu: 'Changes', key: 'G' },
  evidence: { label: 'Show the evidence', menu: 'Changes' },
  'undo-turn': { label: 'Undo the last turn', menu: 'Changes' },
  'redo-turn': { label: 'Redo the turn', menu: 'Changes' },
  land: { label: 'Land', menu: 'Changes' },
  bring: { label: 'Bring its work here', menu: 'Changes' },
  update: { label: 'Update from the base', menu: 'Changes' },
  'pull-request': { label: 'Push to a pull request', menu: 'Changes' },
  standings: { label: 'Compare the race', menu: 'Changes' },
  'shell-here': { label: 'Shell here', menu: 'Changes' },
  run: { label: 'Run', menu: 'Changes' },
  'stop-run': { label: 'Stop the run command', menu: 'Changes' },
  'open-server': { label: 'Open the running server', menu: 'Changes' },
  'show-output': { label: 'Show the output of its jobs', menu: 'Changes' },
  check: { label: 'Run the check', menu: 'Changes' },
  palette: { label: 'Search agents, workspaces and actions', menu: 'View', key: 'P' },
  overview: { label: 'Show or hide the board', menu: 'View', key: 'A' },
  'next-region': { label: 'Go to the next part of the window', menu: 'View', key: 'Z' },
  'next-tab': { label: 'Next tab', menu: 'View', key: ']' },
  'previous-tab': { label: 'Previous tab', menu: 'View', key: '[' },
  'tab-left': { label: 'Move the tab to the left', menu: 'View' },
  'tab-right': { label: 'Move the tab to the right', menu: 'View' },
  split: { label: 'Split tab to the right', menu: 'View', key: 'D' },
  'toggle-roster': { label: 'Show or hide the roster', menu: 'View', key: 'B' },
  'toggle-panel': { label: 'Show or hide the side panel', menu: 'View', key: 'L' },
  resources: { label: 'CPU, memory and ports', menu: 'View' },
  team: { label: 'Show or hide the Team panel', menu: 'View', key: 'Y' },
  reload: { label: 'Reload window', menu: 'View', key: 'R' },
  copy: { label: 'Copy', menu: 'Terminal', key: 'C' },
  paste: { label: 'Paste', menu: 'Terminal', key: 'V' },
  find: { label: 'Find', menu: 'Terminal', key: 'F' },
} as const satisfies Record<string, Action>;

export type ActionId = keyof typeof actions;

export const ACTION_IDS = Object.keys(actions) as ActionId[];

/** The chord for an action, as `Ctrl+Shift+N`: the user's own if they have set one. Empty if it has none. */
export function chordOf(id: ActionId, rebound: Record<string, string>, isMac: boolean): string {
  const { key }: Action = actions[id];
  return rebound[id] ?? (key ? `${isMac ? 'Cmd' : 'Ctrl+Shift'}+${key}` : '');
}
