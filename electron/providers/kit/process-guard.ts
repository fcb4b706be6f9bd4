import type { Sandbox } from '../../sandbox/sandbox';

/**
 * The source of a module for a CLI that runs on Node or Bun. From when it is loaded, every program that the CLI or a
 * plugin starts runs within the limits of the agent's commands, no link leads a read to what is hidden from those, and
 * no module is loaded from where the agent can write. `ownCommands` are shell lines that give the CLI its key.
 * `more` adds to what the source is `given`, and to the source, where it may set the `hooks`.
 */
export function processGuard(sandbox: Sandbox, ownCommands: string[] = [], more = { given: {}, source: '' }): string {
  const { hidden, variables } = sandbox.commandLimits;
  const given = { hidden, variables, ownCommands, helper: sandbox.scripts.helper(), ...sandbox.places, ...more.given };
  return `
if (!globalThis.musterGuard) {
  const given = ${JSON.stringify(given)};
  // An import would fix the exports before they are replaced.
  const [fs, processes, modules, { resolve }, { fileURLToPath }] = ['fs', 'child_process', 'module', 'path', 'url'].map((name) => process.getBuiltinModule?.(name) ?? require(name));
  const { openSync, closeSync, readlinkSync } = fs;
  const isIn = (folders, path) => folders.some((folder) => (path + '/').startsWith(folder + '/'));
  const isAgents = (path) => (isIn(given.writable, path) || (isIn(['/tmp'], path) && !isIn(given.readable, path))) && !isIn(given.readOnly, path);
  globalThis.musterGuard = { mayBeAgents: (path) => isIn(given.writable, path) };
  const replace = (owner, name, make) => { owner[name] = Object.assign(make(owner[name]), owner[name]); };
  const isSecret = (real) => /^\\/proc\\/.*\\/(environ|mem)$/.test(real) || given.hidden.some((secret) => real === secret || /^[/.-]/.test(real.slice(secret.length)) && real.startsWith(secret));
  const denied = (path) => Object.assign(new Error(path + ': Permission denied'), { code: 'EACCES' });
  const hooks = { keepsLogin: (words) => words[1] === '-c' && given.ownCommands.includes(words[2]), standInFor() {} };

  function confined(words, env = process.env) {
    if (isIn([given.scripts], words[0]) || hooks.keepsLogin(words, env)) return words;
    // A server keeps a key that its own settings give it.
    const kept = given.variables.filter((name) => env[name] && env[name] !== process.env[name]);
    return [given.helper, kept.join(' '), ...words];
  }

  const O_PATH = 0o10000000;
  /** Holds the file while it is read, so that the agent cannot swap it after the check. */
  function pin(target, flags) {
    const path = target instanceof URL ? fileURLToPath(target) : target;
    const isRead = typeof flags === 'number' ? (flags & 3) === 0 : typeof flags !== 'string' || !/[wa+]/.test(flags);
    if (typeof path !== 'string' || !isRead || (path === resolve(path) && isIn(given.own, path))) return { path: target, release() {} };
    // Before it has hooks for modules, Node's loaders read them as any file.
    if (!globalThis.Bun && !modules.registerHooks && isAgents(resolve(path)) && /^(.*\\n){3,5}.*node:internal\\/modules/.test(new Error().stack) && /\\.[cm]?js$/.test(path)) refuseModule(path);
    let file;
    try {
      file = openSync(path, O_PATH);
    } catch (error) {
      if (path.startsWith('/$bunfs/')) return { path, release() {} };
      throw error;
    }
    const real = readlinkSync('/proc/self/fd/' + file).replace(/ \\(deleted\\)$/, '');
    const standIn = hooks.standInFor(path);
    if (!isSecret(real) && !standIn) return { path: '/proc/self/fd/' + file, release: () => closeSync(file) };
    closeSync(file);
    if (standIn || real === path) return { path: standIn || path, release() {} };
    throw denied(real);
  }
  const refuseModule = (path) => { throw new Error('The sandbox does not load ' + path + ', which the agent can write.'); };
  for (const name of ['readFile', 'open', 'copyFile']) {
    const pinned = (path, rest) => pin(path, name === 'open' ? rest[0] : rest[0]?.flag);
    replace(fs.promises, name, (own) => async (target, ...rest) => {
      const { path, release } = pinned(target, rest);
      return own(path, ...rest).finally(release);
    });
    replace(fs, name, (own) => (target, ...rest) => {
      const done = rest.pop();
      let file;
      try { file = pinned(target, rest); } catch (error) { return process.nextTick(done, error); }
      own(file.path, ...rest, (...result) => { file.release(); done(...result); });
    });
  }
  replace(fs, 'readFileSync', (own) => (target, options) => {
    // jiti, which loads pi's extensions, reads a module itself.
    if (/\\.[cm]?[jt]sx?$/.test(target) && isAgents(resolve(String(target))) && new Error().stack.includes('jiti')) refuseModule(target);
    const { path, release } = pin(target, options?.flag);
    try { return own(path, options); } finally { release(); }
  });

  for (const name of ['openSync', 'copyFileSync'])
    replace(fs, name, (own) => (target, ...rest) => {
      const { path, release } = pin(target, name === 'openSync' ? rest[0] : 'r');
      try { return own(path, ...rest); } finally { release(); }
    });
${more.source}
  if (globalThis.Bun) {
    for (const name of ['spawn', 'spawnSync'])
      replace(Bun, name, (own) => (first, second) => {
        const options = Array.isArray(first) ? { ...second, cmd: first } : first;
        return own({ ...options, argv0: undefined, cmd: confined(options.cmd, options.env) });
      });
    // Bun's shell starts its programs by itself, so the line goes to bash.
    const word = (value) => Array.isArray(value) ? value.map(word).join(' ') : value?.raw ?? "'" + String(value).replaceAll("'", "'\\\\''") + "'";
    const shell = Bun.$;
    Bun.$ = new Proxy(shell, {
      apply: (_, __, [parts, ...values]) => shell\`\${confined(['/bin/bash', '-c', String.raw(parts, ...values.map(word))])}\`,
    });
    const escaped = [...given.writable, '/tmp'].map((path) => path.replace(/[^\\w/]/g, '\\\\$&'));
    const allowed = [...given.readOnly, ...given.readable.filter((path) => path.startsWith('/tmp/') && !given.writable.some((folder) => isIn([path], folder)))].map((path) => path.replace(/[^\\w/]/g, '\\\\$&'));
    const filter = new RegExp('^(?!(' + allowed.join('|') + ')(/|$))(' + escaped.join('|') + ')/');
    Bun.plugin({ name: 'muster', setup: (build) => build.onLoad({ filter }, ({ path }) => refuseModule(path)) });
  } else {
    replace(processes.ChildProcess.prototype, 'spawn', (own) => function (options) {
      const env = Object.fromEntries((options.envPairs ?? []).map((pair) => pair.split(/=(.*)/s)));
      const args = confined([options.file, ...options.args.slice(1)], env);
      return own.call(this, { ...options, file: args[0], args });
    });
    const inShell = (line, { shell }) => [typeof shell === 'string' ? shell : '/bin/sh', '-c', line];
    const { execFileSync } = processes;
    const run = (own, words, options) => {
      const [file, ...args] = confined(words, options.env);
      return own(file, args, { ...options, shell: false });
    };
    for (const name of ['spawnSync', 'execFileSync'])
      replace(processes, name, (own) => (file, ...rest) => {
        const [args, options = {}] = Array.isArray(rest[0]) ? rest : [[], rest[0] ?? rest[1]];
        return run(own, options.shell ? inShell([file, ...args].join(' '), options) : [file, ...args], options);
      });
    replace(processes, 'execSync', () => (line, options = {}) => run(execFileSync, inShell(line, options), options));
    modules.registerHooks?.({
      load: (url, context, next) => url.startsWith('file:') && isAgents(fileURLToPath(url)) ? refuseModule(url) : next(url, context),
    });
    modules.syncBuiltinESMExports();
  }
}
`;
}
