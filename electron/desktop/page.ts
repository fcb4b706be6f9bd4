import { readFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { protocol, session } from 'electron';

const SCHEME = 'muster';
export const PAGE_URL = `${SCHEME}://app/index.html`;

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
].join('; ');

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.woff2': 'font/woff2',
};

/** Must be called before the app is ready. */
export function registerAppScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, codeCache: true } },
  ]);
}

/** Serves the built page and nothing else, and denies it every permission. */
export function servePage(): void {
  const folder = join(import.meta.dirname, '..', 'renderer');
  protocol.handle(SCHEME, async ({ url }) => {
    // Parsing removes every `..`, and the path is not decoded afterwards.
    const { pathname } = new URL(url);
    const type = TYPES[extname(pathname)];
    const body = type && (await readFile(join(folder, pathname)).catch(() => undefined));
    if (!body) return new Response(null, { status: 404 });
    return new Response(body, { headers: { 'content-type': type, 'content-security-policy': POLICY } });
  });
  // Node takes 50 ms to load `Response`, which is better spent while the page's process starts than on its first request.
  setImmediate(() => new Response(new Uint8Array()));
  session.defaultSession.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  session.defaultSession.setPermissionCheckHandler(() => false);
  // The spell checker would download dictionaries.
  session.defaultSession.setSpellCheckerLanguages([]);
}
