// Runs the built `muster` command inside the test's process, at a tenth of the cost of starting Node for it.
// Each run evaluates the modules again with a `process` of its own, and reaches the host over the socket as usual.
import * as childProcess from 'node:child_process';
import { mkdirSync } from 'node:fs';
import * as net from 'node:net';
import * as os from 'node:os';
import * as path from 'node:path';
import { Readable, Writable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { inject } from 'vitest';
import { checkout } from './rig.ts';

const AsyncFunction = (async () => {}).constructor;
/** The names that Vite's transform puts in place of `import` and `export`. */
const MODULE_SCOPE = ['import', 'dynamic_import', 'import_meta', 'exportName'].map((name) => `__vite_ssr_${name}__`);
const BUILD = path.join(checkout, 'out/main');
/** These do their work in the command itself, by running other programs. */
const RUNS_PROGRAMS = ['mesh', 'doctor', 'diagnostics', '--show-in'];

const compiled = new Map();

function compile(name) {
  if (!compiled.has(name))
    compiled.set(name, new AsyncFunction('process', ...MODULE_SCOPE, `'use strict';${inject('commandModules')[name]}`));
  return compiled.get(name);
}

/** Evaluates the command's entry. `builtins` replaces some of Node's modules. */
function evaluate(ownProcess, builtins) {
  const modules = new Map(Object.entries(builtins));
  const evaluateModule = async (name) => {
    const exports = {};
    const meta = { dirname: BUILD, url: pathToFileURL(path.join(BUILD, name)).href };
    await compile(name)(ownProcess, load, load, meta, (key, get) =>
      Object.defineProperty(exports, key, { get, enumerable: true }),
    );
    return exports;
  };
  const load = async (name) => {
    if (!modules.has(name)) modules.set(name, name.startsWith('./') ? evaluateModule(name) : import(name));
    return modules.get(name);
  };
  return load('./cli.js');
}

/** Resolves to nothing if the command has to start a host, which it must do from a process of its own. */
async function runHere({ env, home }, args) {
  const { promise, resolve, reject } = Promise.withResolvers();
  const output = { stdout: '', stderr: '' };
  const collect = (name) =>
    new Writable({
      write(chunk, _, done) {
        output[name] += chunk;
        done();
      },
    });
  const ownProcess = {
    ...process,
    argv: [process.execPath, path.join(BUILD, 'cli.js'), ...args],
    env: { ...env },
    cwd: () => home,
    stdin: Readable.from([]),
    stdout: collect('stdout'),
    stderr: collect('stderr'),
    on: () => ownProcess,
    exit: (code) => resolve({ code, ...output }),
  };
  const refuseProgram = (file, words) => {
    const error = new Error(`muster ${args.join(' ')} runs ${file}: add it to RUNS_PROGRAMS.`);
    if (words?.includes(path.join(BUILD, 'host.js'))) resolve(undefined);
    else reject(error);
    throw error;
  };
  const sockets = [];
  const connect = (...target) => sockets[sockets.push(net.connect(...target)) - 1];
  evaluate(ownProcess, {
    'node:child_process': Object.fromEntries(Object.keys(childProcess).map((name) => [name, refuseProgram])),
    'node:net': { ...net, connect },
    'node:os': { ...os, homedir: () => home, tmpdir: () => env.TMPDIR },
    'node:path': { ...path, resolve: (...parts) => path.resolve(home, ...parts) },
    'node:process': { ...ownProcess, default: ownProcess },
  }).catch(reject);
  return promise.finally(() => {
    for (const socket of sockets) socket.destroy();
  });
}

/**
 * For `createRig`. Resolves to nothing where the command is to run as a process. The first use of each subcommand is
 * one of those cases, so that all of them are also tested on the user's own Node.
 */
export async function runInProcess(rig, args) {
  const usedSubcommands = inject('usedSubcommandsFolder');
  // The install tests prepare no such folder: what they test is the installed command.
  if (!usedSubcommands) return undefined;
  const subcommand = args.find((word) => !word.startsWith('-'));
  const marker = path.join(usedSubcommands, encodeURIComponent(subcommand));
  const isFirstUse = mkdirSync(marker, { recursive: true }) !== undefined;
  return isFirstUse || args.some((word) => RUNS_PROGRAMS.includes(word)) ? undefined : runHere(rig, args);
}
