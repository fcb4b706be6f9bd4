// Which folder may import which. `npm run layers` checks it.

/** A folder may import only those after it in its list. One that is not listed is cut off from its neighbours. */
const ORDER = {
  electron: `desktop cli host transports features jobs agents providers workspaces core git keeper store sandbox platform`,
  'electron/features': `mesh schedules runs races teams mirrors disk history hand-over maintenance verdicts landing archives
    checks sandbox radar review git-status checkpoints accounts capacity notifications titles grants worktrees`,
  renderer: 'app features shell ui',
  'renderer/features': `application navigation palette settings overview roster welcome mesh schedules races teams history
    new-agent agent-tab accounts side-panel chat inbox verdicts composer transcript sandbox radar landing worktrees review
    checkpoints jobs terminal agents disk workspaces files`,
  shared: 'format contract util',
};

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const anyOf = (names) => `(${names.join('|')})`;

function orderRules([parent, list]) {
  const folders = list.split(/\s+/);
  const pointsDown = (folder, index) =>
    rule(
      'imports-point-down',
      { path: `^${parent}/${folder}/` },
      { path: `^${parent}/`, pathNot: `^${parent}/${anyOf(folders.slice(index))}/` },
    );
  const unlisted = { path: `^${parent}/([^/]+)/`, pathNot: `^${parent}/${anyOf(folders)}/` };
  return [
    ...folders.map(pointsDown),
    rule('folder-is-not-listed', unlisted, { path: `^${parent}/`, pathNot: `^${parent}/$1/` }),
  ];
}

export default {
  forbidden: [
    ...Object.entries(ORDER).flatMap(orderRules),
    rule('no-cycle', {}, { circular: true }),
    rule(
      'only-shared-is-shared',
      { path: '^(electron|renderer|shared)/' },
      { path: '^(electron|renderer)/', pathNot: '^$1/' },
    ),
    rule('node-only-in-electron', { path: '^(renderer|shared)/' }, { dependencyTypes: ['core'] }),
    rule('react-only-in-renderer', { pathNot: '^renderer/' }, { path: '^(node_modules/)?react(/|$)' }),
    rule(
      'electron-only-in-desktop',
      { pathNot: '^electron/desktop/' },
      { path: '^(node_modules/electron/|electron$)' },
    ),
    rule(
      'desktop-and-cli-go-through-the-host',
      { path: '^electron/(desktop|cli)/' },
      { path: '^electron/(features|jobs|agents|providers|workspaces|git|keeper|store)/' },
    ),
    rule(
      'features-see-only-handles',
      { path: '^electron/(transports|features|jobs)/' },
      { path: '^electron/agents/(supervisor|roster|agent-store|recorder|lifecycle)\\.ts$' },
    ),
    rule(
      'only-the-registry-names-a-provider',
      { pathNot: '^electron/providers/' },
      { path: '^electron/providers/[^/]+/', pathNot: '^electron/providers/kit/' },
    ),
    rule(
      'keeper-runs-apart-from-the-host',
      { path: '^electron/keeper/server/' },
      { path: '^electron/(store|keeper/client)/' },
    ),
    rule(
      'keeper-runs-apart-from-the-host',
      { pathNot: '^electron/keeper/server/' },
      { path: '^electron/keeper/server/' },
    ),
  ],
  options: {
    // dependency-cruiser cannot use TypeScript 7. swc also sees type-only imports.
    parser: 'swc',
    doNotFollow: { path: 'node_modules' },
    enhancedResolveOptions: {
      extensions: ['.ts', '.tsx', '.js'],
      exportsFields: ['exports'],
      conditionNames: ['import', 'default'],
    },
  },
};
