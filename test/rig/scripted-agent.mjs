// An ACP agent that needs no model, for tests of review, undo and landing. It starts much faster than a CLI.
// In a prompt, a line `$ COMMAND` is run, with the attached files as its arguments, and a line `write PATH JSON-TEXT`
// edits that file. `say`, `todo` and `title`, each with a JSON text, set its last words, leave a to-do open and name
// the session. Each prompt is logged in ~/prompts. One with no such line gets the next of ~/reactions/FOLDER.json.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { serve, updatesFor } from './acp-agent.mjs';

function nextReaction() {
  const path = join(process.env.HOME, 'reactions', `${basename(process.cwd())}.json`);
  if (!existsSync(path)) return [];
  const [next = '', ...later] = JSON.parse(readFileSync(path, 'utf8'));
  writeFileSync(path, JSON.stringify(later));
  return next.split('\n');
}

async function answer({ sessionId, prompt }) {
  const { say, callTool, update } = updatesFor(sessionId);
  const text = prompt.map((part) => part.text).join('\n');
  const attached = prompt.flatMap(({ uri }) => (uri ? fileURLToPath(uri) : []));
  // A sandbox cannot write to the home folder.
  if (!process.env.MUSTER_SANDBOX)
    appendFileSync(join(process.env.HOME, 'prompts'), `${JSON.stringify({ cwd: process.cwd(), text })}\n`);
  // Lines in a code block are quoted output, and are not run.
  const lines = text.replace(/^(`{3,}).*?^\1/gms, '').split('\n');
  const orders = lines.filter((line) => /^(\$|write|say|todo|title) /.test(line));
  let lastWords = 'Done.';
  for (const line of orders.length > 0 ? orders : nextReaction()) {
    const [, verb, quoted] = /^(say|todo|title) (".*")$/.exec(line) ?? [];
    const words = quoted && JSON.parse(quoted);
    if (verb === 'say') lastWords = words;
    if (verb === 'todo') await update({ sessionUpdate: 'plan', entries: [{ content: words, status: 'pending' }] });
    if (verb === 'title') await update({ sessionUpdate: 'session_info_update', title: words });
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
  await say(lastWords);
  return { stopReason: 'end_turn' };
}

serve({
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  'session/new': () => ({ sessionId: randomUUID() }),
  'session/prompt': answer,
});
