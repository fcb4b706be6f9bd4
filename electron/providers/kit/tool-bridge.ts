// Run by an agent as an MCP server over stdio: passes each line to the keeper.
// Its argument is an owner-only file, or the keeper's address if the token is in the environment.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { CALLBACK_TOKEN_HEADER } from '../../keeper/protocol';
import type { LaunchSpec } from '../provider';

const [, , source = ''] = process.argv;
const { url, headers }: NonNullable<LaunchSpec['tools']> = source.startsWith('http://')
  ? { url: source, headers: { [CALLBACK_TOKEN_HEADER]: process.env.MUSTER_AGENT_TOKEN ?? '' } }
  : JSON.parse(readFileSync(source, 'utf8'));

createInterface({ input: process.stdin }).on('line', async (body) => {
  const reply = await (await fetch(url, { method: 'POST', headers, body })).text();
  if (reply) process.stdout.write(`${reply}\n`);
});
