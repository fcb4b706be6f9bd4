// The kinds of project that Muster knows. Those whose rules are short are here.
import { node } from './node';
import type { Commands, Folder, ProjectKind } from './project';
import { python } from './python';

const rust: ProjectKind = {
  manifests: ['Cargo.toml', 'Cargo.lock'],
  commands: async ({ has, read }) => ({
    // Without a lockfile a fetch would write one, and the first build fetches anyway.
    setup: has('Cargo.lock') ? 'cargo fetch --locked' : undefined,
    check: /^\[workspace\]/m.test(await read('Cargo.toml')) ? 'cargo test --workspace' : 'cargo test',
    run: has('src/main.rs') ? 'cargo run' : undefined,
    tools: ['cargo'],
  }),
};

const go: ProjectKind = {
  manifests: ['go.mod', 'go.sum'],
  async commands({ has, paths }) {
    const mains = paths.flatMap((path) => /^(cmd\/[\w.-]+)\/main\.go$/.exec(path)?.[1] ?? []);
    const onlyMain = mains.length === 1 ? `go run ./${mains[0]}` : undefined;
    return {
      setup: has('go.sum') && !has('vendor/modules.txt') ? 'go mod download' : undefined,
      check: 'go test ./...',
      run: has('main.go') ? 'go run .' : onlyMain,
      tools: ['go'],
    };
  },
};

const installOnly = (lockfile: string, tool: string): ProjectKind => ({
  manifests: [lockfile],
  commands: async () => ({ setup: `${tool} install`, tools: [tool] }),
});

/** Node comes first, because only an install at the start of `setup` is reused. */
export const KINDS = [
  node,
  python,
  rust,
  go,
  installOnly('Gemfile.lock', 'bundle'),
  installOnly('composer.lock', 'composer'),
];

/** `make install` is never proposed: it installs the project on the machine. */
export async function makeCommands({ has, read }: Folder): Promise<Commands> {
  const text = await read(['GNUmakefile', 'makefile', 'Makefile'].find(has) ?? '');
  const rules = text.matchAll(/^([^\s#:=][^\n#:=]*):(?!:*=)/gm);
  const targets = new Set(rules.flatMap(([, names = '']) => names.split(/\s+/)));
  const make = (...names: string[]): string | undefined => {
    const name = names.find((each) => targets.has(each));
    return name && `make ${name}`;
  };
  return {
    setup: make('setup', 'deps', 'bootstrap', 'install-deps'),
    check: make('test', 'tests', 'check'),
    run: make('dev', 'serve', 'run', 'start'),
    tools: ['make'],
  };
}
