import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { endpointsOf, keyVariablesOf, proxyOf, withoutProxy } from '../../electron/sandbox/cli-needs.ts';
import { planFiles, planNetwork, requireOwnFolder, withVisiblePath } from '../../electron/sandbox/plan.ts';
import { accessTo } from '../../electron/sandbox/policy.ts';
import { withoutCredentials } from '../../electron/sandbox/registries.ts';
import { allowancesSchema } from '../../shared/contract/sandbox/schemas.ts';
import { writeFiles } from '../rig/rig.ts';

/** The home is under /tmp, which a sandbox otherwise does not see. */
function purposeWith(files = {}, allowances = {}, env = {}) {
  const home = mkdtempSync('/tmp/muster-plan-');
  onTestFinished(() => rmSync(home, { recursive: true }));
  writeFiles(home, files);
  const lists = { git: {}, writable: [], readable: [], readOnly: [], keyVariables: [], hidden: [join(home, 'data')] };
  const places = { root: join(home, 'data/worktrees/a'), caches: join(home, 'data/caches') };
  return { home, ...lists, ...places, allowances: allowancesSchema.parse(allowances), env: { HOME: home, ...env } };
}

test('a path takes the rule of the nearest folder that has one', () => {
  const purpose = purposeWith({ 'dotfiles/aws/credentials': '' }, { read: ['~/.ssh/known_hosts'], write: ['~/out'] });
  symlinkSync('dotfiles/aws', join(purpose.home, '.aws'));
  const files = planFiles(purpose, []);
  const expected = {
    'notes.txt': 'read',
    '.ssh/id_rsa': 'none',
    '.ssh/known_hosts': 'read',
    '.sshrc': 'read',
    'dotfiles/aws/credentials': 'none',
    'out/report': 'write',
    'data/muster.db': 'none',
    'data/worktrees/a/src': 'write',
    'data/worktrees/ab': 'none',
    '../another-program': 'none',
  };
  const found = Object.keys(expected).map((path) => [path, accessTo(files, join(purpose.home, path))]);
  expect(Object.fromEntries(found)).toEqual(expected);
});

test('allowing a folder does not open the secrets in it', () => {
  const purpose = purposeWith({}, { write: ['~/.config'] });
  const files = planFiles(purpose, []);
  expect(['.config/tool', '.config/gh'].map((path) => accessTo(files, join(purpose.home, path)))).toEqual([
    'write',
    'none',
  ]);
});

test('a folder that holds the home gets no sandbox', () => {
  const { home, env } = purposeWith();
  for (const root of [home, '/']) expect(() => requireOwnFolder(root, env)).toThrow('your whole home folder');
});

test('a link on the PATH that the sandbox cannot see is replaced by its target', () => {
  const purpose = purposeWith({ 'versions/bin/node': '' });
  const run = join(purpose.home, 'run');
  mkdirSync(run);
  symlinkSync(join(purpose.home, 'versions'), join(run, 'current'));
  const files = planFiles({ ...purpose, env: { ...purpose.env, XDG_RUNTIME_DIR: run } }, []);
  expect(withVisiblePath(files, `${run}/current/bin:/usr/bin`)).toBe(`${purpose.home}/versions/bin:/usr/bin`);
});

test('mirrors are allowed, and a local one only as its port', () => {
  const npmrc =
    '\uFEFFregistry=http://localhost:4873/\r\n@shop:registry=https://npm.shop.test/\r\n; https://old.test\r\nproxy=http://proxy.test:8080';
  const env = { PIP_INDEX_URL: 'https://me:pw@pip.shop.test:8443/simple', APP_URL: 'http://localhost:3000' };
  const { hosts, ports } = planNetwork(purposeWith({ '.npmrc': npmrc }, { hosts: ['localhost', '*.shop.test'] }, env));
  expect(hosts.filter((host) => /\.test|localhost/.test(host))).toEqual([
    '*.shop.test',
    'npm.shop.test:443',
    'pip.shop.test:8443',
  ]);
  expect(ports).toEqual([4873]);
});

test.for([
  ['registry=https://npm.test/\r\n//npm.test/:_authToken=SECRET\r\n_auth = SECRET\r\n', 'registry=https://npm.test/'],
  ['//npm.test:8443/:_password="SECRET"\nsave-exact=true\n', 'save-exact=true'],
  ['npmRegistryServer: "https://npm.test"\nnpmScopes:\n  shop:\n    npmAuthToken: SECRET\n', 'npmScopes:\n  shop:'],
  ['[global]\nindex-url = https://me:SECRET@pip.test/simple\n', 'index-url = https://pip.test/simple'],
  ['org.gradle.parallel=true\nnexusPassword=SECRET\nsigning.key=SECRET\n', 'org.gradle.parallel=true'],
  ['[registries.shop]\nindex = "sparse+https://crates.test/"\ntoken = "SECRET"\n', 'sparse+https://crates.test/'],
])('settings lose their credentials and keep the rest: %j', ([settings, kept]) => {
  expect(withoutCredentials(settings)).not.toContain('SECRET');
  expect(withoutCredentials(settings)).toContain(kept);
});

test("a CLI's settings name its model, its key and its proxy", () => {
  const json =
    '{"options": {"baseURL": "{env:GATEWAY}/v1", "apiKey": "{env:SHOP_KEY}"}, "httpProxy": "http://proxy.test:1"}';
  const toml = 'base_url = "http://127.0.0.1:11434/v1"\nenv_key = "OTHER_KEY"\n# base_url = "https://old.test"\n';
  const { home } = purposeWith({ json, toml });
  const needs = {
    modelSettings: ['json', 'toml', 'missing'].map((name) => join(home, name)),
    hosts: [],
    endpointVariables: /^X_URL$/,
  };
  const env = { GATEWAY: 'https://gateway.test', X_URL: 'https://x.test', APP_BASE_URL: 'http://localhost:3000' };
  expect(endpointsOf(needs, env)).toEqual(['https://gateway.test/v1', 'http://127.0.0.1:11434/v1', 'https://x.test']);
  expect(keyVariablesOf(needs)).toEqual(['SHOP_KEY', 'OTHER_KEY']);
  expect(proxyOf(needs)).toBe('http://proxy.test:1');
  expect(Object.keys(JSON.parse(withoutProxy(json)))).not.toContain('httpProxy');
});
