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
  // Its successor, `protocol.handle`, needs Node's `Response`, which adds 50 ms to the launch.
  protocol.registerBufferProtocol(SCHEME, async ({ url }, respond) => {
    const file = await readPageFile(folder, new URL(url).pathname);
    respond(file ? { data: file.body, headers: file.headers } : { statusCode: 404, data: Buffer.alloc(0) });
  });
  session.defaultSession.setPermissionRequestHandler((_contents, _permission, answer) => answer(false));
  session.defaultSession.setPermissionCheckHandler(() => false);
  // The spell checker would download dictionaries.
  session.defaultSession.setSpellCheckerLanguages([]);
}
