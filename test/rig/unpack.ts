// Unpacks the archive outside the checkout, once for all the tests that open the app.
import { execFileSync } from 'node:child_process';
import { globSync, mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from './rig.ts';

export default function unpack({ provide }) {
  const [archive] = globSync(join(checkout, 'dist/muster-*.tar.gz'));
  if (!archive) throw new Error('There is no packaged app: run `npm run package` first.');
  const folder = mkdtempSync('/var/tmp/muster app-');
  execFileSync('tar', ['-xzf', archive, '-C', folder, '--strip-components=1']);
  provide('packaged', folder);
  return () => rmSync(folder, { recursive: true });
}
