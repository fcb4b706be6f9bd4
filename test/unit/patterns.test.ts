import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { coverageOf, requireCoverage } from '../../electron/features/grants/coverage.ts';
import { requirePattern } from '../../electron/features/grants/pattern.ts';
import { Folders } from '../../electron/features/grants/reach.ts';
import { readShellLine } from '../../electron/platform/shell-syntax.ts';
import { findAskRule } from '../../electron/providers/claude/ask-rules.ts';
import { bareCommand } from '../../electron/providers/codex/shell-wrapper.ts';
import { Database } from '../../electron/store/database.ts';
import { Grants } from '../../electron/store/grants.ts';
import { migrations } from '../../electron/store/migrations/migrations.ts';
import { scratchFolder } from './scratch.ts';

const inShop = () => new Folders('/shop', ['/barn']);
const review = (command, patterns = [], folders = inShop()) =>
  coverageOf(command, patterns.map(requirePattern), folders);
const allows = (patterns, command, folders) => review(command, patterns, folders).allowedBy !== undefined;

describe('a pattern', () => {
  test.for([
    [
      'npm test *',
      ['npm test', 'npm test -- -t "a b"', `'npm'  "test" x`, 'npm test \\\n x', 'npm test src/*.ts'],
      ['npm testx', 'npm', 'npmx test', './npm test', 'npm "test x"', 'npm tes?', 'CI=1 npm test'],
    ],
    ['npm test', ['npm test', 'npm test # why', 'time npm test'], ['npm test x', 'npm test ""']],
    ['CI=1 npm test *', ['CI="1" npm test x'], ['npm test', 'CI=2 npm test', '"CI=1" npm test', 'CI=1 A=1 npm test']],
    [
      'npm run test:*',
      ['npm run test:unit', 'npm run test:'],
      ['npm run test', 'npm run test:unit x', 'npm run xtest:a'],
    ],
    ['git -C * status', ['git -C app status'], ['git -C a b status', 'git -C * status', 'git -C .. status']],
    ['echo a*a', ['echo aa', 'echo aba'], ['echo a']],
    ['echo "*"', ["echo '*'", 'echo \\*'], ['echo a', 'echo *']],
    ['~/bin/tool *', ['~/bin/tool x'], ["'~/bin/tool' x"]],
    [
      'cat *',
      [
        'cat /shop/a',
        'cat /barn/a',
        'cat a..b .gitignore /dev/null',
        'cat "a$" \'$(x)\'',
        'cat --exclude-dir=.git *.ts .e*',
      ],
      [
        'cat /shopx',
        'cat ../a',
        'cat a/../../b',
        'cat ~/.ssh/id',
        'cat --file=/etc/a',
        'cat -f/etc/a',
        'cat .*/a',
        'cat .git/config',
        'cat .git',
        'cat .gi?/config',
        'cat app/.[g]it/config',
      ],
    ],
    ['cat /shelf/log/*', ['cat /shelf/log/a', 'cat /shelf/log/*'], ['cat /shelf/log/../a', 'cat /shelf/log/a /etc/a']],
    ['rm -r ./*', ['rm -r ./build', 'rm -r ./.github'], ['rm -r ./.git', 'rm -r ./.git/hooks', 'rm -r ./.g*']],
    ['cat ../lib/*', ['cat ../lib/a'], ['cat ../lib/../a', 'cat ../lib/.git/config']],
    ['cat .git/*', ['cat .git/HEAD'], ['cat .git/../../a']],
    ['npm test *', ['npm test --script --host'], ['npm test --script-shell=a', 'npm test --script-sh=a']],
    ['git diff *', ['git diff main..HEAD~1 --output-indicator-new=x'], ['git diff --output=a', 'git diff --output a']],
  ])('%s', ([pattern, allowed, refused]) => {
    expect([...allowed, ...refused].filter((command) => allows([pattern], command))).toEqual(allowed);
  });

  test('must match every part of a pipeline, list or group', () => {
    for (const shape of [
      'A | B',
      'A |& B',
      'A && B',
      'A || B',
      'A; B',
      'A & B',
      'A\nB',
      '(A; B)',
      '{ A; B; }',
      'A && (! B)',
    ]) {
      const command = shape.replace('A', 'npm test').replace('B', 'tail -5');
      expect(review(command, ['ls *', 'tail *', 'npm test *']), command).toEqual({
        allowedBy: ['npm test *', 'tail *'],
      });
      expect(review(command, ['npm test *']), command).toEqual({ patterns: ['tail *'] });
      expect(review(command, ['tail *']), command).toEqual({ patterns: ['npm test *'] });
    }
  });

  test.for([
    [
      'a substitution',
      ['ls $(ls)', 'ls "a`ls`"', 'ls <(ls)', 'ls $((1))', 'A=$(ls) ls', 'ls [$(ls)]', 'ls "$\\\n(ls)"'],
    ],
    ['a redirect', ['ls > a', 'ls 2>&1', '< a ls', '(ls) >> a', 'ls <<< a', 'ls | ls &> a']],
    ['a here-document', ['ls <<E\na\nE']],
    ['a variable', ['ls $A', 'ls "${A:-b}"', '$A', 'PATH=.; ls']],
    ['a brace expansion', ['ls {a,/etc}']],
    ['a loop', ['for PATH in .; do ls; done']],
    ['a function', ['ls() { ls; }; ls']],
    ['unusual shell syntax', ['ls *(e:a:)', 'ls $=a', "ls $'a'", 'ls a\\\nb', 'A[1]=b ls']],
    ['a syntax error', ['ls "a', 'ls &&', 'ls )']],
    ['a control character', ['ls a\rb']],
    ['folder outside', ['cd /etc && ls', 'cd; ls', 'cd - && ls', 'cd .git && ls', 'cd -P .. && ls']],
    ['too long', [`ls ${'a'.repeat(30_000)}`, `ls${' a'.repeat(600)}`]],
  ])('never matches: %s', ([reason, commands]) => {
    for (const command of commands)
      expect(review(command, ['ls *', 'cd *']), command).toEqual({ noPatternReason: expect.stringContaining(reason) });
  });

  test('follows a link out of the folder', () => {
    const shop = scratchFolder();
    symlinkSync(scratchFolder(), join(shop, 'out'));
    expect(['cat in/a', 'cat out/a'].filter((line) => allows(['cat *'], line, new Folders(shop, [])))).toEqual([
      'cat in/a',
    ]);
    expect(['cat ./in/a', 'cat ./out/a'].filter((line) => allows(['cat ./*'], line, new Folders(shop, [])))).toEqual([
      'cat ./in/a',
    ]);
  });

  test.for([
    [['*'], 'ls', "in the program's name"],
    [[' '], 'ls', 'must name a program'],
    [['ls | wc'], 'ls | wc', 'one pattern for each'],
    [['ls > *'], 'ls', 'has a redirect'],
    [['ls *'], 'ls > a', 'No pattern can allow this command. It has a redirect.'],
    [['npm test *'], 'npm testx', 'The pattern "npm test *" does not match "npm testx".'],
    [['ls *', 'rm *'], 'ls', 'The pattern "rm *" does not match'],
    [['ls *'], 'ls | wc -l', 'No pattern matches the part "wc -l".'],
    [['ls *'], 'ls /etc', 'so write out /etc'],
    [['ls *'], 'A=1 ls', 'the same variables'],
  ])('%j is refused for %s', ([patterns, command, reason]) => {
    expect(() => requireCoverage(command, patterns.map(requirePattern), [], inShop())).toThrow(reason);
  });
});

describe('the proposal', () => {
  test.for([
    ['npm test -- cart', 'npm test *'],
    ['git diff --stat', 'git diff *'],
    ['git stash list -3', 'git stash list *'],
    ['npm run build -- --watch', 'npm run build *'],
    ['xvfb-run npm test a', 'xvfb-run npm test *'],
    ['cargo test --release', 'cargo test *'],
    ['gh pr view 12', 'gh pr view *'],
    ['CI=1 timeout 60 npx vitest run a', 'CI=1 timeout 60 npx vitest *'],
    ['uv run python3 -m pytest -x', 'uv run python3 -m pytest *'],
    ['node scripts/seed.js 5', 'node scripts/seed.js *'],
    ['./scripts/check.sh fast', './scripts/check.sh fast *'],
    ['cd /shop/app && ls a | wc -l; ls b', 'cd *', 'ls *', 'wc *'],
  ])('for %s', ([command, ...patterns]) => {
    expect(review(command)).toEqual({ patterns });
  });

  test.for([
    'bash',
    "bash -c 'npm test'",
    'sudo npm test',
    '/usr/bin/sudo ls',
    'env A=1 ls',
    'xargs ls',
    'npx',
    'npx -y a',
    'npx node -e 1',
    'node -e 1',
    'python3.12 -c 1',
    'git',
    'git -c a=b diff',
    'git push origin main',
    'git config a b',
    'git rebase main',
    'npm run',
    'npm exec -c a',
    'npm install left-pad',
    'uv run bash',
    'yarn node -e 1',
    'bun run python3 -c 1',
    'yarn workspace app exec ls',
    'timeout 5 sh',
    'docker run alpine',
    'docker compose exec db sh',
    'docker compose down',
    'npm unpublish left-pad@1.0.0',
    'gh pr comment 12',
    'twine upload dist/a.whl',
    'npx prisma migrate dev',
    'rm build',
    'ssh box ls',
    'find src -name a',
    'export A=1',
    'unknown --flag',
    'cat /etc/hosts',
  ])('keeps every word of %s', (command) => {
    expect(review(command)).toEqual({ patterns: [command] });
  });

  test("never turns a command's glob into a wildcard", () => {
    for (const command of ['sudo *', 'rm -rf *', 'bash *.sh', 'git *', 'npx *', 'timeout 1* ls'])
      expect(review(command), command).toEqual({ noPatternReason: expect.stringContaining('no safe pattern') });
  });
});

describe('on random lines', () => {
  const syntax = [...' \t\n;&|()<>{}\'"`\\$#!=*?[],~', '&&', '||', '$(', '${', '\\\n', '<<', "$'", '2>'];
  const token = fc.oneof(
    fc.constantFrom(' ', ' ', 'a', ' a', ' good ', ' bad ', '; good ', ' "a b"', " 'a; bad'", '\\;', ' && good'),
    fc.constantFrom(...syntax),
  );
  const line = fc.array(token, { maxLength: 9, size: 'max' }).map((tokens) => `good ${tokens.join('')}`);

  test('what is proposed is accepted, and then allows the command', () => {
    const program = fc.constantFrom('good', 'npm test', 'ls', 'sudo', 'npx', 'A=1 git diff', 'cd');
    const holds = (text, name) => {
      const command = text.replaceAll('good', name);
      const { patterns } = review(command);
      if (!patterns) return;
      requireCoverage(command, patterns.map(requirePattern), [], inShop());
      expect(allows(patterns, command)).toBe(true);
      expect(allows(patterns, `${command}\nother`)).toBe(false);
    };
    fc.assert(fc.property(line, program, holds), { seed: 18, numRuns: 2000 });
  });

  test.for(['bash', 'zsh', 'dash'].filter((name) => existsSync(`/bin/${name}`)))(
    'a real %s runs only the allowed program, with the words that were matched',
    (shell) => {
      const [folder, out] = [scratchFolder(), scratchFolder()];
      const allowed = [...new Set(fc.sample(line, { seed: 18, numRuns: 1500 }))].filter((text) =>
        allows(['good *'], text),
      );
      expect(allowed.length).toBeGreaterThan(200);
      for (const [index, text] of allowed.entries()) writeFileSync(join(out, `${index}.sh`), `${text}\nwait`);
      const script = `good() { for word in good "$@"; do printf '%s\\0' "$word"; done >> "$log"; }
        bad() { echo bad >> "$log"; }
        for file in ${out}/*.sh; do log=$file.log; : > "$log"; (. "$file") 2>> "$file.errors"; done; true`;
      execFileSync(`/bin/${shell}`, ['-c', script], { cwd: folder, env: { HOME: out }, stdio: 'ignore' });
      for (const [index, text] of allowed.entries()) {
        const words = readShellLine(text).commands.flatMap(({ program, args }) => [program, ...args]);
        const ran = readFileSync(join(out, `${index}.sh.log`), 'utf8')
          .split('\0')
          .filter(Boolean);
        expect(
          words.map(({ value }) => value),
          text,
        ).toEqual(expect.arrayContaining(ran));
        expect(readFileSync(join(out, `${index}.sh.errors`), 'utf8'), text).not.toMatch(
          /command not found|: not found/,
        );
      }
      expect(readdirSync(folder)).toEqual([]);
    },
  );
});

test("Codex's wrapper is taken off only if it is a known shell with one script", () => {
  expect(bareCommand(`/usr/bin/zsh -c "echo 'a' \\""'$HOME"'`)).toBe(`echo 'a' "$HOME"`);
  expect(bareCommand("/bin/bash -lc 'ls\r\nls'")).toBe('ls\r\nls');
  for (const command of [
    './bash -c ls',
    '/shop/bin/bash -c ls',
    '/bin/fish -c ls',
    '/bin/sh -c ls a',
    'A=1 /bin/sh -c ls',
  ])
    expect(bareCommand(command)).toBe(command);
});

test("Claude's ask rules are found in any part of a command", () => {
  const files = [
    { settings: { permissions: { ask: ['Read(a)', 'Bash(rm *)', 'Bash(git push:*)', 'Bash(npm * -u)'] } } },
  ];
  const commands = ['ls; timeout 5 rm a', 'git "push"', 'npm test -u', 'npm run format', 'git pushy'];
  expect(commands.map((command) => findAskRule(command, files))).toEqual([
    'Bash(rm *)',
    'Bash(git push:*)',
    'Bash(npm * -u)',
    undefined,
    undefined,
  ]);
});

test('a command that was stored before there were patterns stays exact', () => {
  const version = migrations.findIndex((step) => String(step).includes('exact_grants'));
  const path = join(scratchFolder(), 'muster.db');
  const old = new DatabaseSync(path);
  for (const step of migrations.slice(0, version)) typeof step === 'string' ? old.exec(step) : step(old);
  old.exec(`PRAGMA user_version = ${version};
    INSERT INTO workspaces (id, path, trusted) VALUES ('shop', '/shop', 1);
    INSERT INTO grants VALUES ('shop', 'rm *'), ('shop', 'ls > a')`);
  old.close();

  const db = new Database(path);
  const grants = new Grants(db);
  expect(grants.list()).toEqual(['rm *', 'ls > a'].map((command) => ({ workspaceId: 'shop', command })));
  expect([grants.has({ workspaceId: 'shop', command: 'rm *' }), grants.patternsOf('shop')]).toEqual([true, []]);
  db.close();
});
