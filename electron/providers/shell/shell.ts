import which from 'which';
import { MusterError } from '../../../shared/contract/errors';
import { loginShell } from '../../platform/login-environment';
import { notFound } from '../kit/cli';
import { withParsedMemory } from '../kit/memory';
import type { Provider } from '../provider';
import { memorySchema, ShellDriver } from './driver';

export const shell: Provider = {
  info: {
    id: 'shell',
    label: 'Shell',
    views: ['terminal'],
    modes: [],
    options: [],
    can: { resume: false, transcript: false },
  },
  kind: 'shell',
  needsGit: false,

  check({ model, effort, mode, addDirs, options }) {
    const given = {
      model,
      effort,
      'permission mode': mode !== 'ask',
      'extra folders': addDirs[0],
      options: Object.keys(options)[0],
    };
    const extra = Object.entries(given).find(([, value]) => value)?.[0];
    if (extra) throw new MusterError('invalid', `A shell takes no ${extra}.`);
  },

  async probe(env, program) {
    const path = await which(program ?? loginShell(env), { path: env.PATH, nothrow: true });
    if (path) return { state: 'ready', path, models: [] };
    if (program) return notFound('The shell', program);
    return {
      state: 'missing',
      models: [],
      advice: { text: `The login shell ${loginShell(env)} was not found; set SHELL to one that exists.` },
    };
  },

  createDriver: (context) => new ShellDriver(withParsedMemory(context, memorySchema)),
};
