// What the agent's own branch denies holds too, since the user's checkout may be on another. Nothing else is taken from it.
import { MAX_DENIALS } from '../kit/branch-files';
import { isTable, mergeTables, type Table, tableOf } from '../kit/tables';

const BUILT_IN_AGENTS = ['build', 'plan', 'general', 'explore'];
const NAME = /^[\w*?.-]{1,200}$/;
/** OpenCode would fill in a file or a variable, and show the rule to the agent. */
const PATTERN = /^(?!.*\{(file|env):)[^\p{Cc}]{1,500}$/u;

interface Rule {
  name: string;
  pattern: string;
  action: unknown;
}

/** One action is short for that action for everything. */
const expanded = (value: unknown): Table => (isTable(value) ? value : value ? { '*': value } : {});
const agentsIn = (config: Table): Table => tableOf(config.agent);
const agentIn = (config: Table, name: string): Table => tableOf(agentsIn(config)[name]);

/** The rules of a configuration or of an agent in it, in order. `tools` is the older way to write them. */
function rulesIn({ tools, permission }: Table): Rule[] {
  const older = Object.entries(expanded(tools)).map(([tool, isOn]) => [
    tool.replace(/^(write|patch|multiedit)$/, 'edit'),
    isOn === false ? 'deny' : 'allow',
  ]);
  return Object.entries({ ...Object.fromEntries(older), ...expanded(permission) }).flatMap(([name, patterns]) =>
    Object.entries(expanded(patterns)).map(([pattern, action]) => ({ name, pattern, action })),
  );
}

/** OpenCode merges a key that it knows into its old place, where a later rule wins. A wildcard for it is a new key. */
const newKey = (name: string): string => (/^\w/.test(name) ? `?${name.slice(1)}` : `*${name}`);

/** `own` with the denials of `branch` as its last rules. `users` are all of the user's layers. */
function withDenials(own: Table, users: Table[], branch: Table[]): Table {
  const keyOf = ({ name, pattern, action }: Rule): string => JSON.stringify([name, pattern, action]);
  const known = new Set(users.flatMap(rulesIn).map(keyOf));
  const rules = branch.flatMap(rulesIn);
  const lastException = rules.findLastIndex(({ action }) => action !== 'deny');
  const denials = rules
    // The user's copy of a denial has the user's exceptions to it, which a second copy would cancel.
    .filter((rule, index) => rule.action === 'deny' && !(index < lastException && known.has(keyOf(rule))))
    .filter(({ name, pattern }) => NAME.test(name) && PATTERN.test(pattern))
    .slice(0, MAX_DENIALS)
    .map(({ name, pattern }): Table => ({ [newKey(name)]: { [pattern]: 'deny' } }));
  return denials.length > 0 ? { ...own, permission: denials.reduce(mergeTables, expanded(own.permission)) } : own;
}

/** The same for a whole configuration. An agent that only the branch has is left out. */
export function withBranchDenials(config: Table, users: Table[], branch: Table[]): Table {
  const names = new Set([...BUILT_IN_AGENTS, ...users.flatMap((layer) => Object.keys(agentsIn(layer)))]);
  const agents = [...names].flatMap((name) => {
    const inLayers = (layers: Table[]): Table[] => layers.map((layer) => agentIn(layer, name));
    const agent = withDenials(agentIn(config, name), inLayers(users), inLayers(branch));
    return agent.permission ? [[name, agent]] : [];
  });
  return { ...withDenials(config, users, branch), agent: { ...agentsIn(config), ...Object.fromEntries(agents) } };
}
