import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MusterError } from '../../shared/contract/errors';
import { imageType } from '../../shared/util/files';
import { privateFolder } from '../platform/paths';

/** Files that belong to an agent and go when it is erased, such as pasted images. They are kept beside the database. */
export class KeptFiles {
  private readonly folder: string;

  constructor(home: string) {
    this.folder = join(home, 'files');
  }

  keepImage(agentId: string, mediaType: string, base64: string): string {
    const bytes = Buffer.from(base64, 'base64');
    const hash = createHash('sha256').update(bytes).digest('hex').slice(0, 12);
    const name = `image-${hash}.${/^image\/(\w+)$/.exec(mediaType)?.[1]}`;
    if (!imageType(name)) throw new MusterError('unsupported', `${mediaType} is no PNG, JPEG, GIF or WebP image.`);
    const path = this.pathOf(agentId, name);
    writeFileSync(path, bytes, { mode: 0o600 });
    return path;
  }

  /** Where a file of the agent's is kept, under a name that the caller has made up. */
  pathOf(agentId: string, name: string): string {
    return join(privateFolder(this.folderOf(agentId)), name);
  }

  folderOf(agentId: string): string {
    return join(this.folder, agentId);
  }
}
