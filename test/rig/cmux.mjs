// A stand-in for cmux, which runs only on macOS. It takes the published commands, and makes its tabs in tmux.
import { execFileSync } from 'node:child_process';
import { parseArgs } from 'node:util';

const text = { type: 'string' };
const options = { json: { type: 'boolean' }, type: text, focus: text, workspace: text, surface: text };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [command, words] = positionals;
const tmux = (...args) => execFileSync('tmux', args, { encoding: 'utf8' }).trim();
const target = ['-t', values.surface?.replace('surface:', '@')];

if (command === 'ping') console.log('PONG');
else if (command === 'new-surface' && values.json) {
  const id = tmux('new-window', ...(values.focus === 'true' ? [] : ['-d']), '-P', '-F', '#{window_id}');
  console.log(JSON.stringify({ surface_ref: id.replace('@', 'surface:'), workspace_ref: 'workspace:1' }));
} else if (command === 'rename-tab') tmux('rename-window', ...target, words);
else if (command === 'send') tmux('send-keys', ...target, '-l', words.replace(/\\[nr]/g, '\r').replaceAll('\\t', '\t'));
else throw new Error(`Unknown command: ${command}`);
