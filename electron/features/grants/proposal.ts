// How much of a command a proposed pattern keeps. The rest becomes `*`. When in doubt it keeps every word.
import { basename } from 'node:path';
import { commandText, type SimpleCommand } from '../../platform/shell-syntax';

const setOf = (names: string): Set<string> => new Set(names.split(/\s*,\s*/));

/** Their arguments only say what to read, check or create. */
const TAKES_ANY_ARGUMENTS = setOf(`cd, ls, cat, head, tail, wc, grep, rg, diff, cut, tr, nl, jq, stat, du, echo, which,
  sleep, mkdir, touch, pytest, unittest, mypy, pyright, black, flake8, pylint, tsc, eslint, prettier, jest, vitest,
  mocha, rspec, rubocop, phpunit, gofmt, ctest, shellcheck`);

/** Their arguments can be any command or code, or can destroy, publish or send something. */
const KEEPS_EVERY_WORD = setOf(`sudo, doas, su, env, eval, exec, command, builtin, source, xargs, parallel, watch, nice,
  ionice, nohup, setsid, stdbuf, chroot, flock, strace, busybox, script, tmux, screen, find, fd, sed, awk, gawk, tar,
  zip, vi, vim, nvim, emacs, ssh, scp, rsync, curl, wget, nc, rm, rmdir, unlink, shred, mv, cp, ln, tee, dd, install,
  truncate, chmod, chown, kill, pkill, killall, export, declare, typeset, local, readonly, set, unset, alias, trap, read,
  let, printf, test, psql, mysql, sqlite3, redis-cli, aws, gcloud, az, systemctl, crontab, open, xdg-open`);

const RISKY_SUBCOMMANDS =
  setOf(`install, i, add, get, uninstall, remove, rm, rmi, delete, destroy, prune, kill, publish,
  push, deploy, apply, merge, create, init, config, set, login, auth, api, exec, run, x, dlx, eval, shell, explore, env,
  tool, cp, workspace, workspaces, recursive, repl, develop, debug, attach, down, purge, drop, reset, drain, replace, patch, scale, migrate,
  db, update, upgrade, sync, unpublish, yank, upload, send, comment, review, edit, close`);

/** Most other subcommands of git can lose work, reach another machine or run a command. */
const GIT_SUBCOMMANDS = setOf(`status, diff, log, show, blame, add, commit, mv, ls-files, ls-tree, rev-parse, rev-list,
  merge-base, shortlog, describe, cat-file, check-ignore, stash list, stash show, worktree list`);

/** The next words are a command of their own. */
const RUNNERS = setOf(`npx, bunx, uvx, time, npm exec, pnpm exec, yarn exec, uv run, poetry run, pipenv run, pdm run,
  bundle exec, python -m`);

/** The next word is the name of a script, or a second subcommand. */
const TAKES_A_NAME = setOf(`npm run, npm run-script, pnpm run, yarn run, bun run, deno task, composer run, go mod,
  docker compose, docker container, docker image, docker volume, docker system, gh pr, gh issue, gh run, gh repo,
  gh release, gh workflow`);

const INTERPRETERS = setOf('sh, bash, zsh, dash, ksh, fish, node, tsx, ts-node, python, ruby, perl, php, lua');

/** After a program that is not listed here, one of these shows that it is a wrapper, as in `xvfb-run npm test`. */
const LAUNCHERS = setOf(
  'sudo, xargs, timeout, npx, bunx, uvx, npm, pnpm, yarn, bun, deno, uv, git, make, cargo, go, docker',
);

const isLauncher = (word: string): boolean => LAUNCHERS.has(word) || INTERPRETERS.has(word.replace(/\d+$/, ''));
const isName = (word = ''): boolean => /^[a-z][\w:-]*$/i.test(word);
const isScript = (word = ''): boolean => /^\w[\w./-]*\.\w+$/.test(word.replace(/^\.\//, ''));

/** How many words say what the command does. Undefined if they all do. */
function lengthOfPrefix(words: string[]): number | undefined {
  const [path = '', second = '', third = ''] = words;
  const program = basename(path).replace(/^(python|pip)[\d.]+$/, '$1');
  const pair = `${program} ${second}`;
  const after = (skipped: number): number | undefined => {
    const inner = /^\w/.test(words[skipped] ?? '') ? lengthOfPrefix(words.slice(skipped)) : undefined;
    return inner && skipped + inner;
  };
  if (TAKES_ANY_ARGUMENTS.has(program)) return 1;
  if (KEEPS_EVERY_WORD.has(program)) return undefined;
  if (program === 'timeout') return /^\d/.test(second) ? after(2) : undefined;
  if (RUNNERS.has(program)) return after(1);
  if (RUNNERS.has(pair)) return after(2);
  if (INTERPRETERS.has(program)) return isScript(second) ? 2 : undefined;
  if (program === 'git')
    return GIT_SUBCOMMANDS.has(second) ? 2 : GIT_SUBCOMMANDS.has(`${second} ${third}`) ? 3 : undefined;
  if (isLauncher(second)) return after(1);
  if (TAKES_A_NAME.has(pair))
    return isName(third) && !isLauncher(third) && !RISKY_SUBCOMMANDS.has(third) ? 3 : undefined;
  if (isName(second)) return RISKY_SUBCOMMANDS.has(second) ? undefined : 2;
  return isScript(path) && path.includes('/') ? 1 : undefined;
}

/** The text of a pattern for commands like this one. Undefined if only its own words are safe to propose. */
export function widen(command: SimpleCommand): string | undefined {
  const { program, args } = command;
  const length = lengthOfPrefix([program, ...args].map(({ value }) => value));
  return length === undefined ? undefined : `${commandText({ ...command, args: args.slice(0, length - 1) })} *`;
}
