// A mock of GitHub for the real gh and the real git. gh's `http_unix_socket` setting sends all its requests to a socket
// in the rig's folder, and git's go to bare repositories there, so neither reaches a network.
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { Git } from '../../electron/git/run.ts';
import { findGh, NO_GH } from '../../scripts/setup/gh.mjs';
import { execute } from './github/graphql.ts';
import { openPull } from './github/pulls.ts';
import { createRepository, HOST, installSsh, remoteUrl, USER } from './github/repositories.ts';
import { answerRest } from './github/rest.ts';
import { schemaRoot } from './github/schema.ts';
import { test as base } from './work.ts';

const TOKEN = 'made-up-token-for-the-mock';

// Found on import, because a test's core replaces this process's environment.
const program = findGh();

function installGh(rig, socket) {
  if (!program) throw new Error(NO_GH);
  symlinkSync(program, join(rig.home, 'bin/gh'));
  rig.write('.config/gh/config.yml', `version: "1"\ntelemetry: disabled\nhttp_unix_socket: ${socket}\n`);
  rig.write('.config/gh/hosts.yml', `${HOST}:\n  user: ${USER}\n  oauth_token: ${TOKEN}\n`);
}

async function answer(state, request) {
  const url = new URL(request.url, `http://${request.headers.host}`);
  const isApi = url.hostname === `api.${HOST}`;
  if (isApi && !request.headers.authorization?.endsWith(TOKEN))
    return { status: 401, body: { message: 'Bad credentials' } };
  if (url.pathname === '/graphql') return { body: execute(schemaRoot(state), await json(request)) };
  return answerRest(state, url);
}

export async function startGitHub(rig) {
  const state = { rig, repositories: [], pulls: [] };
  const socket = join(rig.root, 'github.sock');
  installGh(rig, socket);
  installSsh(rig);
  const server = createServer(async (request, response) => {
    const { status = 200, headers, body } = await answer(state, request);
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    response.end(isText ? body : JSON.stringify(body));
  });
  await once(server.listen(socket), 'listening');

  const github = {
    /** Every pull request, in the order in which they were opened. */
    pulls: state.pulls,

    /** Makes `owner/name`, which is a fork if it has a `parent`. By default the user can push only to their own. */
    repository(name, { parent = undefined, canPush = name.startsWith(`${USER}/`) } = {}) {
      state.repositories.push(createRepository(rig, name, { parent, canPush }));
      return state.repositories.at(-1);
    },

    /** Gives the shop these remotes, as `{ name: repository }`. Its `main` tracks the first. */
    addRemotes(remotes) {
      for (const [name, repository] of Object.entries(remotes)) {
        rig.git(rig.shop, 'remote', 'add', '--fetch', name, remoteUrl(repository.name));
        rig.git(rig.shop, 'config', `remote.${name}.lfsurl`, `file://${repository.path}`);
      }
      rig.git(rig.shop, 'branch', `--set-upstream-to=${Object.keys(remotes)[0]}/main`, 'main');
    },

    /** Makes the shop a clone of acme/shop, to which the user can push. */
    setUpOrigin() {
      const origin = github.repository('acme/shop', { canPush: true });
      github.addRemotes({ origin });
      return origin;
    },

    /** Makes acme/shop and the user's fork of it. `remotes` says which of the two each remote of the shop is. */
    setUpFork({ remotes = { origin: 'fork', upstream: 'parent' }, canPushToParent = false } = {}) {
      const parent = github.repository('acme/shop', { canPush: canPushToParent });
      const made = { parent, fork: github.repository(`${USER}/shop`, { parent }) };
      github.addRemotes(Object.fromEntries(Object.entries(remotes).map(([name, which]) => [name, made[which]])));
      return made;
    },

    /** Opens a pull request as the website does. `head` is `branch` or `owner:branch`. */
    open: (repository, head, more = {}) =>
      openPull(state, repository, { head, base: 'main', title: 'Change', ...more }),

    /** For calling Muster's functions directly, with gh on the PATH and `more` in the environment. */
    gitIn: (folder, more = {}) =>
      new Git(
        folder,
        { ...rig.env, PATH: `${rig.home}/bin:${rig.env.PATH}`, ...more },
        { scratch: rig.env.TMPDIR, closed: new AbortController().signal },
      ),

    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return github;
}

export const tipOf = (rig, cwd) => rig.git(cwd, 'rev-parse', 'HEAD');

export const test = base.extend({
  github: async ({ rig }, use) => {
    const github = await startGitHub(rig);
    await use(github);
    github.close();
  },
});
