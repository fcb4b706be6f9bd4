import { join } from 'node:path';
import { protocol, session } from 'electron';
import { readPageFile } from '../platform/page-files';

const SCHEME = 'muster';
export const PAGE_URL = `${SCHEME}://app/index.html`;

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
    const file = await readPageFile(folder, new URL(url).pathname);
    return new Response(file?.body, file ? { headers: file.headers } : { status: 404 });
  });
  // Node takes 50 ms to load `Response`, which is better spent while the page's process starts than on its first request.
  setImmediate(() => new Response(new Uint8Array()));
  session.defaultSession.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  session.defaultSession.setPermissionCheckHandler(() => false);
  // The spell checker would download dictionaries.
  session.defaultSession.setSpellCheckerLanguages([]);
}
