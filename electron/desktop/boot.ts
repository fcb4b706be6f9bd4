// The app's entry. Only what is imported after the cache has been turned on is cached.
import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import { dataHome, privateFolder } from '../platform/paths';

try {
  enableCompileCache(join(privateFolder(dataHome()), 'window', 'compiled'));
} catch {
  // `main` runs into the same error, and reports it.
}
await import('./main');
