// Commands, flags, JSON fields, error codes and MCP tools are added, and never renamed or removed.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import released from '../release/surface.json' with { type: 'json' };
import { readSurface } from '../release/surface.ts';
import { breaksBetween } from '../release/surface-breaks.ts';
import { checkout } from '../rig/rig.ts';

/** What was taken away on purpose, named as a failure of this test names it. CHANGELOG.md must have each in backticks. */
const DELIBERATE_BREAKS = ['Agent.script'];

const sentences = (breaks) => breaks.map(({ name, problem }) => `${name} ${problem}`);

test('all that was released is still there, but for the breaks that the changelog names', async () => {
  const today = await readSurface(checkout, Object.keys(released.results));
  const accidental = breaksBetween(released, today).filter(({ name }) => !DELIBERATE_BREAKS.includes(name));
  expect(sentences(accidental)).toEqual([]);

  const isAnnounced = (name) => readFileSync(join(checkout, 'CHANGELOG.md'), 'utf8').includes(`\`${name}\``);
  expect(
    DELIBERATE_BREAKS.filter((name) => !isAnnounced(name)),
    'missing from CHANGELOG.md',
  ).toEqual([]);
});

/** The breaks in a copy of the released surface with these values set, by their paths. Undefined deletes. */
function breaksWith(changes) {
  const copy = structuredClone(released);
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split('/');
    keys.slice(0, -1).reduce((parent, key) => parent[key], copy)[keys.at(-1)] = value;
  }
  return sentences(breaksBetween(released, JSON.parse(JSON.stringify(copy))));
}

const LAND = 'commands/muster land';
const toolRow = released.types.Row.anyOf.findIndex(({ properties }) => properties.tool);
const codes = released.types.ErrorData.properties.code.enum;

test.for([
  ['muster task add is gone', 'commands/muster task add', undefined],
  ['muster task no longer runs ls', 'commands/muster task/defaultCommand', undefined],
  ['muster land NAME is gone', `${LAND}/arguments`, []],
  ['muster land BASE is now required', `${LAND}/arguments/1`, { name: 'base', isRequired: true }],
  ['muster search TEXT now takes only one value', 'commands/muster search/arguments/0/isVariadic', undefined],
  ['muster land --onto is gone', `${LAND}/flags/--onto`, undefined],
  ['muster land --onto is now required', `${LAND}/flags/--onto/isRequired`, true],
  ['muster land --why is now required', `${LAND}/flags/--why`, { value: 'required', isRequired: true }],
  ['muster land --onto now takes only certain values', `${LAND}/flags/--onto/choices`, ['main']],
  ['muster land --strategy squash is gone', `${LAND}/flags/--strategy/choices`, ['merge', 'rebase']],
  ['muster land --skip-check takes its value in another way', `${LAND}/flags/--skip-check/value`, 'optional'],
  ['muster --version has lost -V', 'commands/muster/flags/--version/short', undefined],
  ['no_reply is gone', 'tools/no_reply', undefined],
  ['post.key is gone', 'tools/post/properties/key', undefined],
  ['post.key is now required', 'tools/post/required', ['channel', 'text', 'key']],
  ['post.text is no longer of type string', 'tools/post/properties/text/type', 'number'],
  ['read_agent.rows has a stricter maximum', 'tools/read_agent/properties/rows/maximum', 50],
  ['Agent.role is gone', 'types/Agent/properties/role', undefined],
  ['Agent.mirror.takesMessages may now be absent', 'types/Agent/properties/mirror/required', []],
  ['Post.at may now be of type null', 'types/Post/properties/at', { anyOf: [{ type: 'number' }, { type: 'null' }] }],
  ['Row.exitCode is gone', `types/Row/anyOf/${toolRow}/properties/exitCode`, undefined],
  ['ErrorData.code dirty is gone', 'types/ErrorData/properties/code/enum', codes.filter((code) => code !== 'dirty')],
])('the comparison finds that %s', ([expected, path, value]) => {
  expect(breaksWith({ [path]: value })).toEqual([expected]);
});

test('the comparison allows additions, looser inputs and a new name for a type', () => {
  const changes = {
    'commands/muster fly': { arguments: [{ name: 'to', isRequired: true }], flags: {} },
    [`${LAND}/arguments/1`]: { name: 'base' },
    [`${LAND}/flags/--why`]: { value: 'required' },
    [`${LAND}/flags/--strategy/choices/3`]: 'octopus',
    'tools/post/properties/urgent': { type: 'boolean' },
    'tools/post/required': ['text'],
    'tools/read_agent/properties/rows': { type: 'number' },
    'types/Post/properties/isPinned': { type: 'boolean' },
    'types/Post/required': [...released.types.Post.required, 'isPinned'],
    'types/ErrorData/properties/code/enum': [...codes, 'new-code'],
    'types/Abilities': undefined,
    'types/Capabilities': released.types.Abilities,
    'types/Agent/properties/can': { $ref: 'Capabilities' },
  };
  expect(breaksWith(changes)).toEqual([]);
});
