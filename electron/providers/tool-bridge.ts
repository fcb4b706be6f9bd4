// Run by an agent as an MCP server over stdio: passes each line to the keeper. Its argument is an owner-only file.
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { LaunchSpec } from './provider';

const { url, headers } = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as NonNullable<LaunchSpec['tools']>;

createInterface({ input: process.stdin }).on('line', async (body) => {
  const reply = await (await fetch(url, { method: 'POST', headers, body })).text();
  if (reply) process.stdout.write(`${reply}\n`);
});
