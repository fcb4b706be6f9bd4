// What packing and unpacking the released home agree on.
import { join } from 'node:path';

export const ARCHIVE = join(import.meta.dirname, 'home.tar.gz');

/** In the archive, this is the moment at which it was packed. */
export const PACKED_AT = Date.parse('2025-06-01T12:00:00Z');

export const PLACEHOLDERS = {
  /** As long as the name of a rig's folder, so that byte offsets into session files stay true. */
  rigName: 'muster-XXXXXX',
  modelUrl: 'http://model.invalid',
  meshAddress: 'mesh.invalid:4222',
};

/** The variable that the stored account takes its key from. */
export const ACCOUNT_ENV = { LOCAL_KEY: 'made-up-key-of-the-local-account' };
