// Run by a CLI as a command hook: passes what it reads on stdin to the keeper. Its argument is an owner-only file.
import { readFileSync } from 'node:fs';
import { request } from 'node:http';

const TIMEOUT_MS = 5000;

const { url, headers } = JSON.parse(readFileSync(process.argv[2] ?? '', 'utf8')) as {
  url: string;
  headers: Record<string, string>;
};

// A failure stays silent: anything printed here would show in the agent's terminal.
request(url, { method: 'POST', headers, signal: AbortSignal.timeout(TIMEOUT_MS) }, (response) => response.resume())
  .on('error', () => {})
  .end(readFileSync(0));
