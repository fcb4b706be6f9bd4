// Which folder may import which. `npm run layers` checks it.

/** A folder may import only those after it in its list. A folder that is not listed may not import or be imported. */
const ORDER = {
  electron: `desktop cli host transports features jobs agents providers workspaces core git keeper store platform`,
  'electron/features': `mesh schedules runs races teams history archives landing checks radar review checkpoints accounts
    notifications worktrees`,
  renderer: 'app features shell ui',
  shared: 'format contract util',
};

const rule = (name, from, to) => ({ name, severity: 'error', from, to });
const anyOf = (names) => `(${names.join('|')})`;

function orderRules([parent, list]) {
  const folders = list.split(/\s+/);
  const listed = `^${parent}/${anyOf(folders)}/`;
  const unlisted = { path: `^${parent}/([^/]+)/`, pathNot: listed };
  const pointsDown = (folder, index) =>
    rule(
      'imports-point-down',
      { path: `^${parent}/${folder}/` },
      { path: `^${parent}/`, pathNot: `^${parent}/${anyOf(folders.slice(index))}/` },
    );
  return [
    ...folders.map(pointsDown),
    rule('folder-is-not-listed', unlisted, { path: '^(electron|renderer|shared)/', pathNot: `^${parent}/$1/` }),
    rule('folder-is-not-listed', { pathNot: `^${parent}/` }, unlisted),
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
