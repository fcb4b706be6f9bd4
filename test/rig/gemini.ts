// The real Gemini CLI. A rig has none until a test installs it, so that other tests have a CLI that is missing.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkout } from './rig.ts';
import { SECRET } from './sandbox.ts';

export const GEMINI_LOGIN = '.gemini/oauth_creds.json';

/** Call it before the host starts. The key is in Gemini's own `.env`, and the login is one that it does not use. */
export function installGemini(rig, settings = {}) {
  symlinkSync(join(checkout, 'test/clis/node_modules/.bin/gemini'), join(rig.home, 'bin/gemini'));
  // Without a key, Google's library would look for a cloud's metadata server.
  rig.env.METADATA_SERVER_DETECTION = 'none';
  rig.write(GEMINI_LOGIN, JSON.stringify({ refresh_token: SECRET }));
  rig.write('.gemini/.env', `GEMINI_API_KEY=${rig.env.ANTHROPIC_API_KEY}\nGOOGLE_GEMINI_BASE_URL=${rig.model.url}\n`);
  rig.write(
    '.gemini/settings.json',
    JSON.stringify({
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      model: { name: 'gemini-2.5-pro' },
      security: { auth: { selectedType: 'gemini-api-key' } },
      ...settings,
    }),
  );
}
