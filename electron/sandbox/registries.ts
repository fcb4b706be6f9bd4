// The package registries that a sandbox may reach, and the settings that point the package managers at them.
import { join } from 'node:path';
import type { Environment } from '../platform/spawn';

export const REGISTRIES = `registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com jsr.io npm.jsr.io nodejs.org
  pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
  crates.io index.crates.io static.crates.io static.rust-lang.org proxy.golang.org sum.golang.org
  rubygems.org index.rubygems.org repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org
  services.gradle.org repo.packagist.org api.nuget.org repo.hex.pm pub.dev
  codeload.github.com objects.githubusercontent.com release-assets.githubusercontent.com`.split(/\s+/);

/** The variables that choose a mirror. */
const MIRROR_VARIABLES =
  /^(npm_config_(@.*:)?registry|YARN_(NPM_)?REGISTRY(_SERVER)?|COREPACK_NPM_REGISTRY|(PIP|UV)_(EXTRA_)?INDEX_URL|UV_(DEFAULT_)?INDEX|GOPROXY|CARGO_REGISTRIES_.*_INDEX)$/i;

export const mirrorsIn = (env: Environment): string[] =>
  Object.entries(env).flatMap(([name, value]) => (MIRROR_VARIABLES.test(name) ? urlsIn(value) : []));

/** Settings files that mix a registry's address with its credentials. A sandbox sees them without the credentials. */
export function registrySettings(home: string, env: Environment): string[] {
  const config = env.XDG_CONFIG_HOME || join(home, '.config');
  return [
    ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.pip/pip.conf', '.gradle/gradle.properties', '.cargo/config.toml'].map(
      (name) => join(home, name),
    ),
    ...['pip/pip.conf', 'uv/uv.toml', 'pnpm/rc'].map((name) => join(config, name)),
    ...[env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, env.PIP_CONFIG_FILE].flatMap((path) => path || []),
  ];
}

const CREDENTIAL_LINE = /^[^=\n]*?(_auth|authToken|authIdent|token|password|secret|key)["']?\s*[=:\s].*$/gim;

export const withoutLogins = (text: string): string => text.replace(/(https?:\/\/)[^\s/]*@/g, '$1');

export const withoutCredentials = (settings: string): string => withoutLogins(settings.replace(CREDENTIAL_LINE, ''));

export const urlsIn = (text: string): string[] => text.match(/https?:\/\/[^\s"',|]+/g) ?? [];

/** The addresses in a settings file that are a registry's, and not in a comment or a proxy's. */
export const registriesIn = (settings: string): string[] =>
  settings
    .split('\n')
    .filter((line) => !/^\s*[#;]|proxy\W*\s*[=:\s]/i.test(line))
    .flatMap(urlsIn);

export const withoutMirrorLogins = (env: Environment): Environment =>
  Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, MIRROR_VARIABLES.test(name) ? withoutLogins(value) : value]),
  );

/** Sends every package manager's cache to `folder`, so that nothing in a sandbox writes the user's own. */
export function cacheVariables(folder: string, { MAVEN_OPTS = '' }: Environment): Environment {
  const names = {
    XDG_CACHE_HOME: 'xdg',
    npm_config_cache: 'npm',
    NPM_CONFIG_CACHE: 'npm',
    PNPM_HOME: 'pnpm',
    COREPACK_HOME: 'corepack',
    YARN_CACHE_FOLDER: 'yarn',
    YARN_GLOBAL_FOLDER: 'yarn-global',
    BUN_INSTALL_CACHE_DIR: 'bun',
    DENO_DIR: 'deno',
    PIP_CACHE_DIR: 'pip',
    UV_CACHE_DIR: 'uv',
    POETRY_CACHE_DIR: 'poetry',
    CARGO_HOME: 'cargo',
    GOPATH: 'go',
    GOMODCACHE: 'go/pkg/mod',
    GOCACHE: 'go-build',
    GRADLE_USER_HOME: 'gradle',
    BUNDLE_USER_CACHE: 'bundler',
    COMPOSER_CACHE_DIR: 'composer',
    NUGET_PACKAGES: 'nuget',
  };
  return {
    ...Object.fromEntries(Object.entries(names).map(([name, path]) => [name, join(folder, path)])),
    MAVEN_OPTS: `${MAVEN_OPTS} -Dmaven.repo.local=${join(folder, 'maven')}`.trim(),
  };
}
