// What a file is for, as far as its path tells.
import { posix } from 'node:path';

const CI = new RegExp(
  [
    String.raw`^\.(github/(workflows|actions)|circleci|buildkite|woodpecker|ci|gitlab/ci|(gitea|forgejo)/workflows)/`,
    String.raw`^(\.(gitlab-ci|travis|drone|cirrus|woodpecker)|\.?appveyor|(azure|bitbucket)-pipelines)\.ya?ml$`,
    String.raw`^(Jenkinsfile|\.muster/workspace\.yml)$`,
  ].join('|'),
);
const HOOK =
  /(^|\/)(\.(husky|githooks|hooks|lefthook)|git-?hooks)\/|(^|\/)(\.pre-commit-config|\.?lefthook|\.huskyrc|\.?lint-?staged|\.?commitlint|\.overcommit)[^/]*$/;

const TEST_FOLDER =
  /(^|\/)(tests?|specs?|e2e|cypress|golden|__(tests|mocks|snapshots|fixtures)__|test[-_]?(data|utils?|helpers?|fixtures))\/|^(fixtures?|snapshots)\//i;
const TEST_FILE =
  /^(tests?\.\w+|test[-_].+\.\w+|conftest\.py|setupTests\.\w+|.+[._-](test|spec|test-d)\.\w+|.+(Tests?|Spec)\.(java|kt|cs|scala|php|swift)|.+\.(snap|snapshot|golden|feature|bats))$/;

const CHECK_CONFIG = new RegExp(
  `^(${[
    String.raw`(jest|vitest|vite|karma|playwright|cypress|ava|babel|node|nyc|xo)\.(conf|config|setup|workspace)\..+`,
    String.raw`\.(mocharc|nycrc|c8rc|taprc|babelrc|npmrc|yarnrc|prettier|flake8|coveragerc|rspec|rubocop|golangci).*`,
    String.raw`\.?(es|style|ox|py|js|ts)?lint(rc|ignore)?([.-].*(config|json|ya?ml|toml)\b.*)?`,
    String.raw`\.(es|style|ox|py|js|ts)?lint.*|[jt]sconfig.*\.json|(biome|deno|turbo|nx|pyrightconfig)\.jsonc?`,
    String.raw`\.?(pytest|tox|mypy)\.(ini|toml)|setup\.cfg|\.?(ruff|clippy|nextest)\.toml|phpunit\.xml.*`,
    String.raw`noxfile\.py|(site|user)customize\.py|.+\.pth|(GNU)?[Mm]akefile|[Jj]ustfile|Rakefile|Taskfile\.ya?ml`,
  ].join('|')})$`,
);

const CODE = /\.([cm]?[jt]sx?|vue|svelte|pyi?|rb|go|rs|java|kts?|scala|cs|php|swift|c|cc|cpp|h|hpp|exs?|dart|sh|bats)$/;

export const isCi = (path: string): boolean => CI.test(path);

export const isHook = (path: string): boolean => HOOK.test(path);

export const isTest = (path: string): boolean =>
  !isCi(path) && (TEST_FOLDER.test(path) || TEST_FILE.test(posix.basename(path)));

/** It sets up a test runner, a linter or a type checker. A committed package would replace an installed one. */
export const isCheckConfig = (path: string): boolean =>
  CHECK_CONFIG.test(posix.basename(path)) || /(^|\/)node_modules\//.test(path);

export const isCode = (path: string): boolean => CODE.test(path);

/** The code that the tests judge. */
export const isSource = (path: string): boolean => isCode(path) && !isTest(path) && !isCheckConfig(path);
