// An ACP agent that needs no model, for tests of review, undo and landing. It starts much faster than a CLI.
// In a prompt, a line `$ COMMAND` is run, with the attached files as its arguments, and a line `write PATH JSON-TEXT`
// edits that file. Each prompt is logged in ~/prompts.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serve, updatesFor } from './acp-agent.mjs';

async function answer({ sessionId, prompt }) {
  const { say, callTool } = updatesFor(sessionId);
  const text = prompt.map((part) => part.text).join('\n');
  const attached = prompt.flatMap(({ uri }) => (uri ? fileURLToPath(uri) : []));
  // A sandbox cannot write to the home folder.
  if (!process.env.MUSTER_SANDBOX)
    appendFileSync(join(process.env.HOME, 'prompts'), `${JSON.stringify({ cwd: process.cwd(), text })}\n`);
  // Lines in a code block are quoted output, and are not run.
  for (const line of text.replace(/^(`{3,}).*?^\1/gms, '').split('\n')) {
    const [, command] = /^\$ (.+)/.exec(line) ?? [];
    const [, path, content] = /^write (\S+) (".*")$/.exec(line) ?? [];
    if (command)
      await callTool(
        { kind: 'execute', title: command },
        () => spawnSync('bash', ['-c', command, 'bash', ...attached], { stdio: 'ignore' }).status,
      );
    if (path)
      await callTool({ kind: 'edit', title: path, locations: [{ path: resolve(path) }] }, () =>
        writeFileSync(path, JSON.parse(content)),
      );
  }
  await say('Done.');
  return { stopReason: 'end_turn' };
}

serve({
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  'session/new': () => ({ sessionId: randomUUID() }),
  'session/prompt': answer,
});
