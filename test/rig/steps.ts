// The settings and model steps that make each provider use one of its features.
import { join } from 'node:path';

const MCP_SERVER = join(import.meta.dirname, 'mcp-server.mjs');
export const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

const colours = ['Red', 'Blue'].map((label) => ({ label, description: `The ${label} one` }));
const question = { header: 'Colour', question: 'Which colour?', options: colours };

/** The settings and the step for a question with two choices. */
export const QUESTIONS = {
  claude: [{}, { tool: { name: 'AskUserQuestion', input: { questions: [{ ...question, multiSelect: false }] } } }],
  codex: [
    { mode: 'plan' },
    { tool: { name: 'request_user_input', input: { questions: [{ ...question, id: 'colour' }] } } },
  ],
};

/** The settings that give an agent the rig's MCP server, and the step that calls one of its tools. */
export function withMcp(provider, rig) {
  const server = { command: process.execPath, args: [MCP_SERVER] };
  if (provider === 'claude') {
    rig.write('.claude/settings.json', JSON.stringify({ permissions: { allow: ['mcp__depot'] } }));
    const args = ['--mcp-config', JSON.stringify({ mcpServers: { depot: { ...server, alwaysLoad: true } } })];
    return { settings: { args }, call: (name) => ({ tool: { name: `mcp__depot__${name}`, input: {} } }) };
  }
  const table = `{command="${server.command}",args=["${MCP_SERVER}"],env_vars=["TICKET"],default_tools_approval_mode="approve"}`;
  return {
    settings: { args: ['-c', `mcp_servers.depot=${table}`] },
    call: (name) => ({ tool: { namespace: 'mcp__depot', name, input: {} } }),
  };
}

/** The steps that put a plan to the user. */
export const PLANS = {
  claude: (plan) => [
    (request) => ({ write: { path: /[\w/.-]+\/plans\/[\w-]+\.md/.exec(request)[0], text: plan } }),
    { tool: { name: 'ExitPlanMode', input: {} } },
  ],
  codex: (plan) => [{ text: `<proposed_plan>\n${plan}\n</proposed_plan>` }],
};

const todo = (content, status) => ({ content, status, priority: 'high' });
const task = (subject) => ({ tool: { name: 'TaskCreate', input: { subject, description: subject } } });
const taskStatus = (taskId, status) => ({ tool: { name: 'TaskUpdate', input: { taskId, status } } });

/** The settings and the steps for a to-do list with "Sand" done and "Paint" under way. */
export const TODOS = {
  claude: [
    { env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1' } },
    [task('Sand'), task('Paint'), taskStatus('1', 'completed'), taskStatus('2', 'in_progress')],
  ],
  codex: [
    { args: ['-c', 'tools.update_plan.enabled=true'] },
    [
      {
        tool: {
          name: 'update_plan',
          input: {
            plan: [
              { step: 'Sand', status: 'completed' },
              { step: 'Paint', status: 'in_progress' },
            ],
          },
        },
      },
    ],
  ],
  opencode: [
    {},
    [{ tool: { name: 'todowrite', input: { todos: [todo('Sand', 'completed'), todo('Paint', 'in_progress')] } } }],
  ],
};

/** The settings that let Claude Code and Codex try a request again. */
export function withRetries(rig) {
  const config = '.codex/config.toml';
  rig.write(config, rig.read(config).replace('stream_max_retries = 0', 'stream_max_retries = 10'));
  return { env: { CLAUDE_CODE_MAX_RETRIES: '10' } };
}
