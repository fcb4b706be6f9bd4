// OpenCode gives each of its agents a list of rules, of which the last match decides. Muster adds a copy of the rules
// for commands, edits and fetches at the end, with "ask" for "allow". Every deny keeps its place, so none is lifted.
import { applyEdits, modify } from 'jsonc-parser';
import { z } from 'zod';
import { parseJson } from '../../platform/lines';

/**
 * The permissions that must ask, each with the key under which its rules are added. OpenCode merges a key that it knows
 * into its old place, where a later `"*": "allow"` would beat it. A wildcard that matches the same name is a new key.
 */
const GUARDED = { bash: 'bas?', edit: 'edi?', webfetch: 'webfetc?' };

const rulesSchema = z.array(z.object({ permission: z.string(), pattern: z.string(), action: z.string() }));
export const agentsSchema = z.array(z.object({ name: z.string(), mode: z.string(), permission: rulesSchema }));
type Agents = z.output<typeof agentsSchema>;
type Rules = z.output<typeof rulesSchema>;

/** Reads what `opencode agent list` prints. */
export function parseAgents(listing: string): Agents | undefined {
  const found = [...listing.matchAll(/^(\S.*) \((\w+)\)\r?\n\s*(\[[\s\S]*?^\])/gm)];
  const agents = found.map(([, name, mode, rules = '']) => ({ name, mode, permission: parseJson(rules) }));
  return agents.length > 0 ? agentsSchema.safeParse(agents).data : undefined;
}

function matches(wildcard: string, name: string): boolean {
  const parts = [...wildcard].map((char) => (char === '*' ? '.*' : char === '?' ? '.' : RegExp.escape(char)));
  return new RegExp(`^${parts.join('')}$`).test(name);
}

/** The rules that can still decide about one permission. */
function rulesFor(rules: Rules, permission: string): Rules {
  const own = rules.filter((rule) => matches(rule.permission, permission));
  const lastForAll = own.findLastIndex(({ pattern }) => pattern === '*');
  return own.filter(
    ({ pattern }, index) => index >= lastForAll && index === own.findLastIndex((rule) => rule.pattern === pattern),
  );
}

const guardedWhere = (rules: Rules, isWanted: (actions: string[]) => boolean): string[] =>
  Object.keys(GUARDED).filter((permission) => isWanted(rulesFor(rules, permission).map(({ action }) => action)));

/** The permissions that these rules grant, for some pattern, without asking. */
export const grantedWithoutAsking = (rules: Rules): string[] =>
  guardedWhere(rules, (actions) => actions.includes('allow'));

/** The permissions that these rules deny for some patterns and ask about for others. */
export const partlyDenied = (rules: Rules): string[] =>
  guardedWhere(rules, (actions) => actions.includes('deny') && actions.includes('ask'));

/** Adds the narrowed rules to the text of OPENCODE_CONFIG_CONTENT, which may be the user's own. */
export function withNarrowedRules(content: string, agents: Agents): string {
  let text = content;
  for (const { name, mode, permission: rules } of agents) {
    // OpenCode merges its older `mode` section over `agent`, and makes each entry of it a primary agent.
    const section = mode === 'primary' ? 'mode' : 'agent';
    for (const [permission, key] of Object.entries(GUARDED)) {
      const narrowed = rulesFor(rules, permission).map(({ pattern, action }) => [
        pattern,
        action === 'deny' ? action : 'ask',
      ]);
      text = applyEdits(text, modify(text, [section, name, 'permission', key], Object.fromEntries(narrowed), {}));
    }
  }
  return text;
}
