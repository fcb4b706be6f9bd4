// Who may call what. Each answer is found by asking the code that the host itself asks.
import { expect, test } from 'vitest';
import { ANSWERS_WITH_AGENT } from '../../electron/features/mesh/calls.ts';
import { forward } from '../../electron/features/mesh/forward.ts';
import { Gate } from '../../electron/features/mesh/gate.ts';
import { IMMEDIATE } from '../../electron/host/core.ts';
import { commandSchemas } from '../../electron/host/declarations.ts';
import { checkAgentMay, checkMirrorTakes } from '../../electron/host/policy.ts';
import { changesSetting, OFFERED } from '../../electron/transports/web/browser.ts';
import { PEER_PERMISSIONS } from '../../shared/contract/mesh/permissions.ts';

const HEADER = `# Who may call each command, apart from the user on this host. A command that is not listed has "-" in every column.
#
# agent         The rule that an agent's call must pass.
# device        Whether a paired browser may call it.
# peer          The permission that another host needs. With "+all" it also needs access to every workspace.
# mirror        Whether the agent that it names may be a mirror.
# remote        Who may aim it at another host, or at an agent there.
# immediate     Whether it runs before recovery has finished.
# peer-result   "agent" if a peer gets an agent back, which is converted for older hosts.
#
`;
const COLUMNS = ['agent', 'device', 'peer', 'mirror', 'remote', 'immediate', 'peer-result'];

/** The required fields of the commands whose access depends on their input. */
const REQUIRED = {
  'agent.send': { text: 'hi' },
  'agent.answer': { decision: 'allow' },
  'agent.resume': {},
  'agent.remove': {},
  'agent.stop': {},
  'agent.start': { provider: 'claude', cwd: '/shop' },
};
const VARIANTS = {
  'agent.send': [{ how: 'steer' }, { how: 'now' }, { attachments: ['/a'] }],
  'agent.answer': [{ scope: 'session' }, { scope: 'always' }],
  'agent.resume': [{ fresh: true }, { mode: 'ask' }, { unarchive: true }, { skipSetup: true }],
  'agent.remove': [{ confirmed: true }, { erase: true }],
  'agent.stop': [{ family: true }],
  'agent.start': [{ addDirs: ['/a'] }, { account: 'a' }, { file: 'a' }, { host: 'a' }, { instructions: 'a' }],
};

function agentWith({ id, parentId = undefined, mode = 'ask', kind = 'agent', mirror = undefined }) {
  const settings = { mode, args: [], env: {}, options: {} };
  return {
    record: { id, name: id, parentId, workspaceId: 'shop', settings, mirror, member: { family: parentId, asks: [] } },
    provider: { kind, info: { options: [] } },
    requests: [],
  };
}

const self = agentWith({ id: 'self' });
const TARGETS = [
  agentWith({ id: 'child', parentId: 'self' }),
  agentWith({ id: 'wider-child', parentId: 'self', mode: 'full' }),
  agentWith({ id: 'stranger' }),
  agentWith({ id: 'closed' }),
  agentWith({ id: 'shell', kind: 'shell' }),
];
/** By the targets that a rule lets an agent reach. */
const RULE_NAMES = {
  '': '-',
  'child wider-child stranger closed shell': 'any',
  'child wider-child stranger closed': 'not-shell',
  'child wider-child stranger shell': 'in-sight',
  'child wider-child stranger': 'readable',
  'child wider-child': 'own-child',
  child: 'own-child-no-wider',
};

const teamsWith = (target) => ({
  roster: { find: () => target, named: () => target, findProvider: () => target.provider },
  policies: { isClosed: (agent) => agent.record.id === 'closed' },
});

/** Any other error comes from a stand-in, after the call has been let through. */
const isAllowed = (check) =>
  Promise.try(check).then(
    () => true,
    ({ code }) => code !== 'forbidden' && code !== 'unsupported',
  );

async function filter(items, check) {
  const verdicts = await Promise.all(items.map((item) => isAllowed(() => check(item))));
  return items.filter((_, index) => verdicts[index]);
}

async function agentRule(name, input) {
  const reached = await filter(TARGETS, (target) => checkAgentMay(self, name, input, teamsWith(target)));
  return RULE_NAMES[reached.map(({ record }) => record.id).join(' ')];
}

async function peerPermission(name, input) {
  const check = (permission, workspaces) => {
    const store = { values: () => ({ peer: { may: [permission], workspaces, mode: 'full' } }) };
    const admit = async () => ({ workspace: { id: 'shop' } });
    return new Gate({ around: { store, teams: teamsWith(TARGETS[0]), workspaces: { admit } } }).check(
      'peer',
      name,
      input,
    );
  };
  const enough = await filter([...PEER_PERMISSIONS], (permission) => check(permission, undefined));
  if (enough.length !== 1) return enough.length === 0 ? '-' : 'any';
  return (await isAllowed(() => check(enough[0], ['shop']))) ? enough[0] : `${enough[0]}+all`;
}

async function remoteCallers(name, input) {
  const member = { teams: teamsWith(self), peers: { find: () => ({ peer: 'peer', agent: { name: 'far' } }) } };
  const actors = { user: {}, agent: { self } };
  return (await filter(Object.keys(actors), (who) => forward(member, name, input, actors[who]))).join('+');
}

async function rowOf(name, variant) {
  const { shape } = commandSchemas[name];
  const given = { ...('agent' in shape && { agent: 'target' }), ...REQUIRED[name], ...variant };
  const input = name in REQUIRED ? commandSchemas[name].parse(given) : given;
  const mirror = teamsWith(agentWith({ id: 'mirror', mirror: {} }));
  const peer = await peerPermission(name, input);
  const cells = [
    await agentRule(name, input),
    OFFERED.has(name) && !changesSetting(name, given) && 'yes',
    peer,
    'agent' in shape && (await isAllowed(() => checkMirrorTakes(name, input, mirror))) && 'yes',
    ('agent' in shape || 'host' in shape) && (await remoteCallers(name, input)),
    IMMEDIATE.test(name) && 'yes',
    peer !== '-' && ANSWERS_WITH_AGENT.test(name) && 'agent',
  ];
  return [variant ? `${name} ${JSON.stringify(variant)}` : name, ...cells.map((cell) => cell || '-')];
}

test('each command has the access that the table records', async () => {
  const cases = Object.keys(commandSchemas)
    .sort()
    .flatMap((name) => [undefined, ...(VARIANTS[name] ?? [])].map((variant) => rowOf(name, variant)));
  const rows = [['# command', ...COLUMNS], ...(await Promise.all(cases))];
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const lines = rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] + 2))
      .join('')
      .trimEnd(),
  );
  await expect(`${HEADER}${lines.join('\n')}\n`).toMatchFileSnapshot('access.txt');
});
