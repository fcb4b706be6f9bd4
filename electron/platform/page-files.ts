import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';

/** xterm.js writes its styles into the page, so styles alone may be inline. */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self' 'unsafe-inline'",
  "font-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
];

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.woff2': 'font/woff2',
};

/** A file of a built page. `pathname` is from a parsed URL, which has no `..` left, and is not decoded afterwards. */
export async function readPageFile(
  folder: string,
  pathname = '',
  allowed: string[] = [],
): Promise<{ body: Buffer<ArrayBuffer>; headers: Record<string, string> } | undefined> {
  const type = TYPES[extname(pathname)];
  const body = type && (await readFile(join(folder, pathname)).catch(() => undefined));
  if (!body) return undefined;
  return { body, headers: { 'content-type': type, 'content-security-policy': [...POLICY, ...allowed].join('; ') } };
}
