// The MCP tools with which agents work together.
import { z } from 'zod';
import { GUESTS } from '../../../shared/contract/address';
import { MODES } from '../../../shared/contract/agents/constants';
import { inOrder } from '../../../shared/contract/agents/rows';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { rowText } from '../../../shared/format/row-wording';
import { describeAgent } from '../../../shared/format/wording';
import { clipped, excerpt } from '../../../shared/util/text';
import { escapeLabels, labelled } from '../../agents/labels';
import { type Tool, tool } from '../../core/tools';
import { BUILT_IN_AGENTS } from '../../providers/registry';
import { asMessage } from './channels/post-message';

const MAX_ROW_CHARS = 4000;
const MAX_ROWS_CHARS = 16_000;

const name = z.string().describe("An agent's name");
const key = z.string().optional().describe('The same key twice is done once');

function agentLine(agent: Agent, self: Agent | undefined): string {
  const { provider, status, role, parent, git, cwd, team } = agent;
  const relation =
    agent.id === self?.id ? 'you' : team?.family === self?.team?.family ? 'your family' : 'outside your family';
  const facts = [
    relation,
    provider,
    status,
    role && `role ${role}`,
    parent && `child of ${parent}`,
    git?.worktree && `branch ${git.branch}`,
    cwd,
  ];
  const line = `${agent.name}: ${facts.filter(Boolean).join(', ')}.`;
  // What an agent does or last said may quote a file that the sandbox hides.
  if (self?.mode === 'sandbox' && agent.mode !== 'sandbox') return `${line} It is not sandboxed.`;
  return `${line} ${escapeLabels(excerpt(describeAgent(agent), 100))}`;
}

export const teamTools: Tool[] = [
  tool('list_agents', {
    group: 'always',
    description: 'The agents on the roster, your channels, and the agent files that you can start from.',
    input: z.strictObject({}),
    isReadOnly: true,
    async run(_, call) {
      const self = await call('self.get', {});
      const agents = (await call('agent.list', {})).filter(({ team, host }) => team || host === GUESTS);
      const files = (await call('team.files', { cwd: self.cwd })).agents.filter(({ problem }) => !problem);
      return [
        `Your mode is ${self.mode}. You read: ${self.team?.channels.join(', ') || 'no channel'}. You post to: ${self.team?.publish.join(', ') || 'none'}.`,
        ...agents.map((agent) => agentLine(agent, self)),
        ...files.map((file) => `Agent file ${file.name}: ${excerpt(file.description ?? file.provider ?? '', 100)}`),
      ].join('\n');
    },
  }),
  tool('start_agent', {
    group: 'start',
    description: 'Starts a child agent. Its answer to the prompt comes back to you.',
    input: z.strictObject({
      name: z.string().optional(),
      prompt: z.string().optional(),
      provider: z
        .string()
        .optional()
        .describe(`${BUILT_IN_AGENTS.join(', ')}; default: yours`),
      file: z.string().optional().describe('An agent file; default: the one of its name'),
      role: z.string().optional().describe("It takes this role's tasks"),
      mode: z.enum(MODES).optional().describe('No wider than yours; default: ask. If you are sandboxed, so is it'),
      model: z.string().optional(),
      worktree: z.boolean().optional().describe('Its own worktree and branch, and not your folder'),
      detached: z.boolean().optional().describe('It outlives you'),
      key,
    }),
    async run({ worktree, detached, ...rest }, call) {
      const self = await call('self.get', {});
      const wanted = { ...rest, cwd: self.cwd, worktree: worktree ? {} : undefined, isDetached: detached };
      return agentLine(await call('agent.start', wanted), self);
    },
  }),
  tool('wait_agent', {
    group: 'message',
    description:
      'Waits for the next answer, task result or question for you. If that takes long it returns, and the answer comes as a message.',
    input: z.strictObject({ name: name.optional().describe('Only from this agent') }),
    isReadOnly: true,
    run: async ({ name: agent }, call) => (await call('self.await', { agent })).text,
  }),
  tool('read_agent', {
    group: 'children',
    description: "The end of a child's transcript.",
    input: z.strictObject({ name, rows: z.number().int().min(1).max(100).optional() }),
    isReadOnly: true,
    async run({ name: agent, rows = 20 }, call) {
      const page = await call('transcript.page', { agent, limit: rows });
      const text = inOrder(page.rows)
        .map((row) => clipped(rowText(row), MAX_ROW_CHARS))
        .join('\n');
      return (
        escapeLabels(text.length > MAX_ROWS_CHARS ? `…${text.slice(-MAX_ROWS_CHARS)}` : text) ||
        'It has no transcript yet.'
      );
    },
  }),
  tool('stop_agent', {
    group: 'children',
    description: 'Stops a child. Its files and session are kept, and a message wakes it.',
    input: z.strictObject({ name }),
    run: async ({ name: agent }, call) => `${agent} is ${(await call('agent.stop', { agent })).status}.`,
  }),
  tool('send_message', {
    group: 'message',
    description: 'Sends an agent a message. Its answer comes back to you.',
    input: z.strictObject({
      to: name,
      text: z.string(),
      answer: z.boolean().optional().describe('This answers their message, and needs no reply'),
      key,
    }),
    async run({ to, text, answer: isAnswer, key: id }, call) {
      const { state, reason } = await call('agent.send', { agent: to, text, id, isAnswer });
      return `The message is ${state}.${reason ? ` ${reason}.` : ''}`;
    },
  }),
  tool('post', {
    group: 'post',
    description:
      'Posts to a channel of your workspace. @name wakes that reader; the others get it with their next turn.',
    input: z.strictObject({ channel: z.string(), text: z.string(), key }),
    async run(input, call) {
      const { seq, missed } = await call('channel.post', input);
      return [`That is post ${seq}.`, ...missed].join('\n');
    },
  }),
  tool('read_channel', {
    group: 'channels',
    description: 'The posts in a channel that you have not had.',
    input: z.strictObject({
      channel: z.string(),
      after: z.number().int().optional().describe('All after this post number'),
    }),
    isReadOnly: true,
    async run(input, call) {
      const { posts, hasMore } = await call('channel.read', input);
      return (
        [...posts.map((post) => labelled(asMessage(post))), ...(hasMore ? ['(There are more.)'] : [])].join('\n') ||
        'Nothing new.'
      );
    },
  }),
  tool('add_task', {
    group: 'message',
    description: 'Queues a task for one free agent of a role in your workspace. Its result comes back to you.',
    input: z.strictObject({ role: z.string(), text: z.string(), key }),
    async run(input, call) {
      const { id, state, holder, reason } = await call('task.add', input);
      return `Task ${id} is ${reason ? `waiting. ${reason}` : `${state}${holder ? ` by ${holder}` : ''}`}.`;
    },
  }),
  tool('claim_task', {
    group: 'role',
    description: 'Takes the next task for your role, or repeats the one that you hold.',
    input: z.strictObject({}),
    async run(_, call) {
      const task = await call('task.claim', {});
      return task ? labelled({ ...task, via: { kind: 'task', task: task.id } }) : 'No task is waiting.';
    },
  }),
  tool('finish_task', {
    group: 'role',
    description:
      'Ends the task that you hold, and sends its result to whoever added it. Set failed if you could not do it.',
    input: z.strictObject({ id: z.number().int(), result: z.string(), failed: z.boolean().optional() }),
    run: async ({ failed, ...rest }, call) =>
      `Task ${rest.id} is ${(await call('task.finish', { ...rest, hasFailed: failed })).state}.`,
  }),
  tool('set_activity', {
    group: 'always',
    description: 'Sets the short line that the roster shows for you in this turn.',
    input: z.strictObject({ text: z.string() }),
    run: (input, call) => call('self.activity', input).then(() => 'Set.'),
  }),
  tool('ask_person', {
    group: 'always',
    description: 'Asks the user a question. If they take long it returns, and the answer comes as a message.',
    input: z.strictObject({ question: z.string(), choices: z.array(z.string()).optional() }),
    run: async (input, call) => (await call('self.ask', input)).text,
  }),
  tool('no_reply', {
    group: 'always',
    description: "Ends an exchange: this turn's last words go to no agent or channel. Use it for thanks and the like.",
    input: z.strictObject({}),
    run: (_, call) => call('self.noReply', {}).then(() => 'Nothing will be sent.'),
  }),
];
