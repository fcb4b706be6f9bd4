// ACP does not say how an agent starts programs. So all that its CLI starts passes a gate into the limits of its commands.
import { existsSync, linkSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { quote } from 'shell-quote';
import { namesIn } from '../../platform/file-tail';
import { privateFolder } from '../../platform/paths';
import { realPathOf } from '../../platform/real-paths';
import type { Environment } from '../../platform/spawn';
import { NO_KEYS } from '../../sandbox/command-shell';
import type { Sandbox } from '../../sandbox/sandbox';
import { processGuard } from '../kit/process-guard';

/** Where the sandbox has the shells that a gate covers. A script's first line cannot name a path with a space. */
export const REAL_SHELLS = '/run/muster';

/**
 * Each stage of the handshake is a file, which the driver removes at its end. Until `initialize` is answered every program
 * keeps the login, because a launcher must. Until the session is open the agent's own do, such as the CLI behind an adapter.
 */
export const STAGES = ['initialize', 'session'] as const;

interface GateSpec {
  /** The folder of the `STAGES`. */
  stages: string;
  ownNames: string[];
  /** The folder in which the CLI starts, and that of its session. */
  start: string;
  cwd: string;
  /** What the CLI reads in place of the agent's files with these names. */
  standIn: { path: string; names: string[] };
  /** The folders of the PATH whose programs get a gate. */
  path: string[];
}

/** Continues the source of `processGuard`. */
const FOR_ACP = `
const isAt = (stage) => fs.existsSync(given.stages + '/' + stage);
const nameOf = (path) => path.split('/').pop();
hooks.keepsLogin = ([file, ...args], env) => {
  if (isAt('initialize') || !isAt('session')) return isAt('initialize');
  const script = /^(node|bun)$/.test(nameOf(file)) && env.NODE_OPTIONS === process.env.NODE_OPTIONS && args.find((arg) => arg[0] !== '-');
  const name = script ? /.*\\/node_modules\\/(?:@[^/]+\\/)?([^/-]+)/.exec(script)?.[1] : nameOf(file);
  return given.ownNames.includes(name) && (!file.includes('/') || (file[0] === '/' && !isAgents(resolve(file))));
};
hooks.standInFor = (path) => given.standIn.names.includes(nameOf(path)) && isAgents(resolve(path)) && given.standIn.path;
if (process.loadEnvFile) replace(process, 'loadEnvFile', (own) => (path = '.env') => own(hooks.standInFor(String(path)) || path));

// A CLI that resolves a link itself would then read the login by its own path, or take its folder as the project's.
function checked(target, result) {
  const [path, real] = [target instanceof URL ? fileURLToPath(target) : String(target), String(result)];
  const holdsSecret = isIn(['/proc'], real) || isSecret(real) || real === '/' || given.hidden.some((secret) => isIn([real], secret));
  if (holdsSecret && isAgents(resolve(path)) && !isAgents(real)) throw denied(real);
  return result;
}
const checkedNow = (own) => (target, options) => checked(target, own(target, options));
const checkedLater = (own) => (target, ...rest) => {
  const done = rest.pop();
  own(target, ...rest, (error, result) => {
    try { if (!error) checked(target, result); } catch (refusal) { return done(refusal); }
    done(error, result);
  });
};
for (const [name, make] of [['realpathSync', checkedNow], ['realpath', checkedLater]]) {
  replace(fs, name, make);
  if (fs[name].native) replace(fs[name], 'native', make);
}
replace(fs.promises, 'realpath', (own) => async (target, options) => checked(target, await own(target, options)));

// Some agents work in the folder of their process, and not in that of the session.
if (process.cwd() === given.start)
  replace(process.stdout, 'write', (own) => function (chunk, ...rest) {
    if (isAt('initialize') && Buffer.from(chunk).includes('"protocolVersion"')) process.chdir((process.env.PWD = given.cwd));
    return own.call(this, chunk, ...rest);
  });
`;

/** Gives the CLI a variable that its commands do not get. */
function addForCli(sandbox: Sandbox, env: Environment, name: string, change: (value: string) => string): void {
  const { restored } = sandbox.commandLimits;
  const split = restored.find((each) => each.name === name);
  if (split) split.forCli = change(split.forCli);
  else restored.push({ name, forCli: change(env[name] ?? ''), forCommands: env[name] ?? '' });
}

/** There are three gates: one in place of each shell, one for each name on the PATH, and a guard in Node and Bun. */
export function addGates(sandbox: Sandbox, env: Environment, { path, ...spec }: GateSpec): void {
  const { scripts, commandLimits } = sandbox;
  const guard = join(sandbox.shownFolder('acp'), 'guard.cjs');
  addForCli(sandbox, env, 'NODE_OPTIONS', (options) => `--require ${JSON.stringify(guard)} ${options}`.trim());
  addForCli(sandbox, env, 'BUN_INSPECT_PRELOAD', () => guard);
  const shells = [...new Set(['/bin/bash', '/bin/sh', scripts.usersShell].map(realPathOf))]
    .filter(existsSync)
    .map((to, index) => ({ from: join(REAL_SHELLS, `${index}-${basename(to)}`), to }));
  commandLimits.uncovered.push(...shells);

  const bash = `${shells[0]?.from} -p`;
  const write = (name: string, ...lines: string[]): string =>
    scripts.write(`gates/${name}`, [`#!${bash}`, ...lines, ''].join('\n'));
  // It takes the arguments of the helper. What a shell runs is one of the agent's commands, and so are its servers.
  const helper = write(
    'enter',
    `[[ \${1#${NO_KEYS}} || ! $2 =~ (^|/)(ba|da|z)?sh$ ]] && exec ${bash} ${quote([scripts.helper()])} "$@"`,
    `exec ${bash} ${quote([scripts.shell('bash')])} -p -c 'exec "$@"' muster "\${@:2}"`,
  );
  const enter = `exec ${quote([helper, NO_KEYS])}`;
  const [isStarting, isOpening] = STAGES.map((stage) => `-e ${quote([join(spec.stages, stage)])}`);
  for (const stage of STAGES) writeFileSync(join(spec.stages, stage), '');
  writeFileSync(guard, processGuard(sandbox, [], { given: { ...spec, helper }, source: FOR_ACP }));

  for (const { from, to } of shells) {
    const gate = write(basename(from), `[[ ${isStarting} ]] && exec -a "$0" ${from} "$@"`, `${enter} "$0" "$@"`);
    sandbox.show({ from: to, to: from });
    sandbox.show({ from: gate, to });
  }

  const byName = write(
    'by-name',
    `set -f; IFS=:`,
    `for found in $PATH ''; do found+=/\${0##*/}; [[ -f $found && -x $found && ! $found -ef $0 ]] && break; done`,
    `[[ ${isStarting} || (${isOpening} && ${quote([` ${spec.ownNames.join(' ')} `])} == *" \${0##*/} "*) ]] && exec "$found" "$@"`,
    `${enter} "$found" "$@"`,
  );
  // The first folder of the CLI's PATH. It has hard links, since a CLI that resolved a symbolic one would lose the name.
  const programs = join(sandbox.places.scripts, 'programs');
  rmSync(programs, { recursive: true, force: true });
  privateFolder(programs);
  for (const name of new Set(path.flatMap(namesIn))) linkSync(byName, join(programs, name));
}
