// Run by a CLI as a command hook: passes what it reads on stdin to the keeper, and prints the answer. Its arguments are
// an owner-only file with the keeper's address, and the path to post to.
import { readFileSync } from 'node:fs';

// An import of node:http would also load undici, which takes over half of this script's time.
const { request } = process.getBuiltinModule('node:http');

const NOTIFY_TIMEOUT_MS = 5000;

// A launch by the first release gives no second argument, and has the whole address in its file.
const [file = '', path = ''] = process.argv.slice(2);
const { url, headers } = JSON.parse(readFileSync(file, 'utf8')) as { url: string; headers: Record<string, string> };
const address = url + path;
const signal = address.endsWith('/notify') ? AbortSignal.timeout(NOTIFY_TIMEOUT_MS) : undefined;

// A failure stays silent: anything printed here would show in the agent's terminal.
request(address, { method: 'POST', headers, signal }, (response) => response.pipe(process.stdout))
  .on('error', () => {})
  .end(readFileSync(0));
