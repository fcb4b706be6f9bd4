// The mock's repositories: bare ones on disk, which git reaches through a script in place of ssh.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';

/** gh knows this name for a GitHub under development, and it can only ever mean this machine. */
export const HOST = 'github.localhost';
/** Another name for the host, as a user with two accounts has in their ssh configuration. */
export const SSH_ALIAS = 'work.localhost';
/** Who is logged in to gh. */
export const USER = 'contributor';

export const remoteUrl = (name) => `git@${HOST}:${name}.git`;

const sshScript = (folder) => `#!/bin/bash
if [ "$1" = -G ]; then host=\${@: -1}; echo "hostname \${host/${SSH_ALIAS}/${HOST}}"; exit; fi
case \${@: -2:1} in git@${HOST} | git@${SSH_ALIAS}) ;; *) echo 'ssh: Could not resolve hostname' >&2; exit 255 ;; esac
read -r service path <<< "\${@: -1}"
path=\${path//\\'/}
export GIT_CONFIG_GLOBAL=/dev/null
cd "${folder}/\${path%.git}.git" 2> /dev/null || { echo 'ERROR: Repository not found.' >&2; exit 1; }
case $service in
  git-upload-pack) exec git upload-pack . ;;
  git-receive-pack) [ -e read-only ] || exec git receive-pack . ;;
esac
echo "ERROR: Permission to $path denied to ${USER}." >&2
exit 1
`;

export function installSsh(rig) {
  rig.write('bin/ssh', sshScript(join(rig.root, 'github')));
  rig.git(rig.home, 'config', '--global', 'core.sshCommand', join(rig.home, 'bin/ssh'));
}

/** Makes `owner/name` as a copy of its parent, or else of the shop's `main`. */
export function createRepository(rig, name, { parent, canPush }) {
  const path = join(rig.root, 'github', `${name}.git`);
  const git = (...args) => rig.git(path, ...args);
  rig.git(rig.home, 'clone', '--bare', '--single-branch', '--branch=main', parent?.path ?? rig.shop, path);
  // Only GitHub writes a pull request's ref.
  git('config', 'receive.hideRefs', 'refs/pull');
  if (!canPush) rig.write(join(path, 'read-only'), '');

  const repository = {
    name,
    owner: name.split('/')[0],
    path,
    parent,
    canPush,
    url: `http://${HOST}/${name}`,
    git,
    defaultBranch: () => git('symbolic-ref', '--short', 'HEAD'),

    /** Each branch's commit, by its name. */
    branches: () =>
      Object.fromEntries(
        git('for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads')
          .split('\n')
          .map((line) => line.split(' ')),
      ),

    /** Calls `use` on a clone with the branch checked out, and pushes its commits. A new branch starts at `main`. */
    change(branch, use) {
      const clone = mkdtempSync(join(rig.root, 'tmp', 'clone-'));
      rig.git(rig.home, 'clone', `--branch=${branch in repository.branches() ? branch : 'main'}`, path, clone);
      use(clone);
      rig.git(clone, 'push', '--force', 'origin', `HEAD:refs/heads/${branch}`);
      return rig.git(clone, 'rev-parse', 'HEAD');
    },

    /** Commits files to a branch, as someone on another machine does. Returns the commit. */
    commit: (branch, files) => repository.change(branch, (clone) => rig.commit(clone, files)),
  };
  return repository;
}
