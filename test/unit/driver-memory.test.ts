// A new host picks up running agents from what their drivers stored.
import { expect, test } from 'vitest';
import { Runtime, runtimeRecordSchema } from '../../electron/keeper/client/runtime.ts';
import { builtIn } from '../../electron/providers/registry.ts';

function memoryAfterStart(provider, stored) {
  const memory = structuredClone(stored);
  builtIn(provider).createDriver({ view: 'terminal', memory, runtime: {} });
  return memory;
}

const failure = { kind: 'quota', message: 'Used up', retryAt: 9 };
const turnEnd = { at: 3, outcome: 'failed', failure, summary: 'No' };
const permission = { tool: 'Edit', input: { path: 'a' }, forSession: [{ type: 'setMode', mode: 'acceptEdits' }] };
const question = { id: 'q', text: 'Which?', choices: [{ label: 'A', description: 'First' }], isMultiple: false };
const request = { id: 'r', kind: 'question', title: 'Has a question', summary: 'Which?', questions: [question] };

/** In the shapes that the first release wrote, after the database's migrations. */
const RELEASED = {
  claude: {
    offsets: { '/a.jsonl': 12 },
    pasted: [{ id: 'm', fingerprint: 'Hello', isCommand: false }],
    tasks: { 1: { content: 'Add', status: 'pending' } },
    tasksRow: 'todos:c',
    launch: {
      configDir: '/home/.claude',
      isReady: true,
      hasHooks: true,
      reported: { state: 'blocked', message: 'Edit a', at: 2 },
      stop: turnEnd,
      closing: turnEnd,
      hasSubagents: false,
      fileEndAt: 1,
      hasInterrupted: true,
      asks: [{ ...permission, request, isAnswerable: true }],
      hasCommandDialog: false,
      counted: { messageId: 'msg', input: 1, output: 2 },
      applied: { model: 'opus', effort: 'low', permissionMode: 'default' },
    },
    chat: {
      wanted: { r: permission, f: { tool: '', form: { schema: { properties: {} } } } },
      result: { outcome: 'completed', summary: 'Done' },
      failure,
      limitEndsAt: 5,
      sentUuid: 'u',
      backgroundTasks: 1,
      applied: { model: 'opus' },
    },
  },
  codex: {
    finishedTurns: { thread: 'turn-1' },
    openTurn: 'turn-2',
    commandTurn: 'turn-1',
    counted: { threadId: 'thread', input: 1, output: 2 },
    launch: { isStandalone: true, profilePath: '/p.toml', isReady: true, reported: 'idle', complaint: 'Error' },
  },
  pi: {
    launch: {
      isReady: true,
      promptId: 'p',
      failure,
      isAborted: false,
      contextWindow: 9,
      asks: { r: 'edit' },
      allowed: ['bash ls'],
    },
  },
  opencode: {
    cost: { sessionId: 's', amount: 0.5 },
    launch: {
      replies: { 'step:initialize': { id: 'step:initialize', result: { protocolVersion: 1 } } },
      isReady: true,
      toolBridge: '/tool-bridge.js',
      isInstructed: true,
      options: [{ id: 'mode', category: 'mode', currentValue: 'build', options: [{ value: 'build', name: 'Build' }] }],
      hasOldModes: false,
      commands: ['/compact'],
      prompt: { id: 'p', messageId: 'm', isCancelled: true },
      asks: { r: { rpcId: 0, options: [{ optionId: 'once', kind: 'allow_once' }] } },
      chunksOf: 'msg',
    },
  },
  shell: {
    isInteractive: true,
    isReporting: false,
    written: 'm',
    job: { command: 'make', startedAt: 1 },
    hasPromptMarks: true,
  },
};

test.for(Object.keys(RELEASED))('%s keeps all that the first release stored', (provider) => {
  expect(memoryAfterStart(provider, RELEASED[provider])).toEqual(RELEASED[provider]);
});

test('a field that does not parse takes its default, and its neighbours stay', () => {
  const stored = { finishedTurns: 5, openTurn: {}, commandTurn: 't', launch: { isReady: 'yes', reported: 'idle' } };
  expect(memoryAfterStart('codex', stored)).toEqual({
    finishedTurns: {},
    commandTurn: 't',
    launch: { reported: 'idle' },
  });
  expect(memoryAfterStart('pi', { launch: null })).toEqual({ launch: { asks: {}, allowed: [] } });
});

test('no two agents share a default', () => {
  const { offsets, launch } = memoryAfterStart('claude', {});
  offsets.file = 1;
  launch.asks.push({});
  launch.applied.model = 'opus';
  const other = memoryAfterStart('claude', {});
  expect([other.offsets, other.launch]).toEqual([{}, { configDir: '', asks: [], applied: {} }]);
});

test("a runtime keeps storing its cursor after a failed commit has replaced the record's processes", async () => {
  const record = { id: 'r', keeperInstance: 'k', processes: { server: { processId: 'p', cursor: 3 } } };
  const listeners = [];
  const link = {
    instance: 'k',
    processes: [{ processId: 'p', pid: 5, startTime: 't' }],
    follow: async (_processId, _after, listener) => listeners.push(listener),
  };
  const owner = { commit: (change) => change(), takeLive: () => false, onRecord: () => {} };
  await new Runtime(record, link, '/nowhere', owner).reattach();
  record.processes = structuredClone(record.processes);
  listeners[0]({ event: 'record', record: { type: 'exit', code: 1, n: 4 } });
  expect(runtimeRecordSchema.parse(record).processes).toEqual({
    server: { processId: 'p', identity: { pid: 5, startTime: 't' }, cursor: 4, exit: { code: 1 } },
  });
});
