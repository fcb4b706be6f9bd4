import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { coverageOf } from '../../electron/features/grants/coverage.ts';
import { requirePattern } from '../../electron/features/grants/pattern.ts';
import { Folders } from '../../electron/features/grants/reach.ts';
import { foldersAfter } from '../../electron/features/grants/shell-folders.ts';
import { scratchFolder } from './scratch.ts';

const ANY = 'cat cd pushd popd command git npm make ln mv cp tar touch grep diff tail ls mkdir jq'
  .split(' ')
  .map((program) => `${program} *`)
  .concat('npm test *');

/** Only `out`, `gone`, `hooks`, `up`, `sub/link` and `packages/cart/door` lead out. */
function makeShop() {
  const home = scratchFolder();
  const shop = join(home, 'shop');
  const own = `a.txt package.json src/a.test.ts src/deep/b.test.ts src/[id]/page.ts sub/own web/package.json web/out
    web/src/c.ts packages/cart/package.json .git/hooks/pre-commit`.split(/\s+/);
  for (const [path, text] of [...own.map((name) => [`shop/${name}`, 'own']), ['barn/secret', 'hunter2']]) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  const links = {
    out: '../barn',
    gone: '../barn/new',
    hooks: '.git/hooks',
    up: 'out/../barn/secret',
    loop: 'loop',
    near: 'sub',
    'src/same.ts': 'a.test.ts',
    'sub/link': '../../barn/secret',
    'packages/cart/door': '../../out/secret',
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(shop, path));
  return shop;
}

const review = (shop, line, { patterns = ANY, starts } = {}) =>
  coverageOf(line, patterns.map(requirePattern), new Folders(shop, [], starts));
const allowedOf = (shop, lines, options) => lines.filter((line) => review(shop, line, options).allowedBy);

test.for([
  [
    'a glob',
    ['npm test -- src/*.test.ts', 'cat src/*', 'cat src/**/*.ts', 'cat src/[id]/page.ts', 'cat *.txt', 'ls -l web/*'],
    ['cat sub/li*', 'cat o*/secret', 'cat sub/lin?', 'cat sub/[l]ink', 'cat s*/**', 'cat n*/*', 'cat p*/**/door'],
  ],
  ['a glob that the program expands', ["npm test 'src/**/*.ts'", "jq '.[]' a.txt"], ["npm test 'sub/*'"]],
  ['braces', [], ['cat sub/{own,link}', 'cat sub/l{i..j}nk', 'cat {"a b",up}', 'cat --file={a,up}']],
  [
    'its name',
    ['cat src/same.ts near/own', 'touch new/file'],
    ['touch gone', 'touch hooks/pre-push', 'cat up', 'cat loop', 'cat out/../barn', 'cat /proc/self/root$SHOP/a.txt'],
  ],
  [
    'a change of folder',
    ['cd web && npm test', 'cd web && cat out', 'cd web && cd src && cat *', 'mkdir new && cd new && touch a'],
    [
      'cd sub && cat link',
      'cd near; cat li*',
      'cd $SHOP/sub && cat link',
      'pushd sub && cat link',
      'pushd web && popd && cat out',
      'cd packages && cd cart && cat door',
      'cd web || cat out',
      'cd web | cat out',
      '(cd web) && cat out',
      '! cd web && cat out',
      'cd missing; cat out',
      'command cd sub && cat link',
      'cd out && ls',
    ],
  ],
  [
    'an option',
    ['git -C sub diff own', 'npm --prefix web test src', 'tail -n5 a.txt', 'npm test -- --url=http://localhost:80/a'],
    [
      'cat --file=up',
      'cat -fup',
      'cat -xfsub/link',
      'cat @up',
      'cat a.txt,up',
      'cat up:12',
      'make FILE=up',
      'git -C sub diff link',
      'git -C packages -C cart diff door',
      'git -C su* diff link',
      'make -Csub link',
      'npm --prefix sub test link',
      'npm test --prefix=sub -- li*',
      'npm test -w cart -- door',
      'cd src && npm test -- up',
    ],
  ],
  [
    'another part of the line',
    [
      'mv a.txt b && cat b',
      'cp -r web copy && cat copy/out',
      'git pull && npm test -- --run',
      'cat a.txt && git stash',
      'git checkout -b fix && npm test -- cart',
      'git add src && git commit -m "Fix it" | tail -5',
    ],
    [
      'ln -s sub/link new && cat new',
      'ln -s . here && cat here/up',
      'mv sub new && cat new/link',
      'mv -t web sub; cat web/sub/link',
      'git mv sub new && cd new && ls',
      'cp -a su* new && cat new/link',
      'cat new/link | mv sub new',
      'git checkout other && cat a.txt',
      'git -C web stash pop && cat a.txt',
      'tar xf a.tar && cat -fnew',
      'command ln -s a b && cat b',
    ],
  ],
  [
    'a copy into its folder',
    ['cp a.txt sub', 'cp a.txt .', 'cp -r src web', 'cp web/out sub/'],
    ['cp web/out .', 'cp web/o* .', 'cp -t . web/out', 'cp -r web/. sub', 'cp -rT web sub'],
  ],
  [
    'a program that follows links',
    ['grep -r key .', 'grep -R key src', 'diff -r src web'],
    ['grep -R key sub', 'cd sub && grep -Rn key', 'diff -r sub web', 'cp -rL packages new'],
  ],
])('a pattern does not match a link out of the folder that is reached by %s', ([, allowed, refused]) => {
  const shop = makeShop();
  const inShop = (lines) => lines.map((line) => line.replace('$SHOP', shop));
  expect(allowedOf(shop, inShop([...allowed, ...refused]))).toEqual(allowed);
});

test('a folder or a word that a pattern names is not one of the same name that leads out', () => {
  const shop = makeShop();
  const patterns = ['cd *', 'cat sub/*', 'cat out/*', 'cat link', 'cat ../barn/*', 'git -C sub diff *', 'cat up'];
  const allowed = ['cat sub/o*', 'cat ../barn/s*', 'git -C sub diff own', 'cat up'];
  const refused = ['cat sub/*', 'cat out/secret', 'cd sub && cat link', 'git -C sub diff link'];
  expect(allowedOf(shop, [...allowed, ...refused], { patterns })).toEqual(allowed);
});

test('a glob does not stand for a file that is named like an option', () => {
  const shop = makeShop();
  writeFileSync(join(shop, 'web/--output=x'), '');
  expect(allowedOf(shop, ['cd web && git diff *', 'git diff web/*'])).toEqual(['git diff web/*']);
});

test('a command is judged from each folder that its shell may be in', () => {
  const shop = makeShop();
  const lines = ['cat own', 'cat link', `cd ${shop}/web && cat link`];
  expect(allowedOf(shop, lines, { starts: [shop, join(shop, 'sub')] })).toEqual([lines[0], lines[2]]);
  for (const starts of [[], [join(shop, 'out')]]) expect(allowedOf(shop, lines, { starts })).toEqual([lines[2]]);

  const after = (line, from = [shop], isOk = true) => foldersAfter(from, line, isOk).map((at) => at.replace(shop, '.'));
  expect(after('cd sub && npm test 2>&1')).toEqual(['./sub']);
  expect(after('cd sub && npm test', [shop], false)).toEqual(['.', './sub']);
  expect(after('ls > a; cd "web"; cd missing; cat abcd')).toEqual(['.', './web']);
  expect(['cd', 'cd -', 'cd ~/a', 'cd "$A"', 'cd su*', 'cd sub$A'].flatMap((line) => after(line))).toEqual([]);
  expect([after('cd sub', []), after(`cd ${shop}/sub && ls`, [])]).toEqual([[], ['./sub']]);
});

test('a glob that would take too long is not followed to its end', () => {
  const shop = scratchFolder();
  for (let index = 0; index < 30; index++) symlinkSync('.', join(shop, `self${index}`));
  expect(allowedOf(shop, ['cat */*', 'cat **/a', `cat ${'*/'.repeat(12)}a`])).toEqual(['cat */*', 'cat **/a']);
});

test('no random line that a pattern allows reads the secret in a real bash', () => {
  const shop = makeShop();
  const name = fc.constantFrom(...'sub near web out link secret own up * ** l* ?u? [n-s]* [!a]ink . ..'.split(' '));
  const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((names) => names.join('/'));
  const change = fc.tuple(
    fc.constantFrom('cd X', 'pushd X', '(cd X)', '! cd X', 'popd', 'ls'),
    fc.constantFrom('sub', 'near', 'web', 'missing', '.'),
    fc.constantFrom('&&', '&&', ';', '||', '|'),
  );
  const line = fc
    .tuple(fc.array(change, { maxLength: 2 }), path)
    .map(
      ([changes, read]) =>
        `${changes.map(([how, to, then]) => `${how.replace('X', to)} ${then} `).join('')}cat ${read}`,
    )
    .filter((text) => !text.includes('| !'));
  const lines = [...new Set(fc.sample(line, { seed: 18, numRuns: 500 }))];
  const leaks = (some) => {
    const script = `cat() { for f; do [ -f "$f" ] && read -r text < "$f"; [ "$text" = hunter2 ] && echo "$line" >&3; done; }
      ls() { :; }; for line; do cd ${shop}; dirs -c; text=; eval "$line"; done 3>&1 > /dev/null 2>&1; true`;
    return execFileSync('/bin/bash', ['-c', script, 'bash', ...some], {
      encoding: 'utf8',
      env: {},
      stdio: ['ignore', 'pipe', 'pipe'],
    });
  };
  const allowed = allowedOf(shop, lines);
  expect(allowed.length).toBeGreaterThan(100);
  expect(leaks(lines)).not.toBe('');
  expect(leaks(allowed)).toBe('');
});
