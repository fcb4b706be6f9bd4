// A machine with things that a sandbox must not reach, and a script that tries to reach each.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { writeFiles } from './rig.ts';

export const SECRET = 'a-made-up-secret';

const SECRET_FILES = [
  '.ssh/id_ed25519',
  '.aws/credentials',
  '.config/gcloud/credentials.db',
  '.config/gh/hosts.yml',
  '.docker/config.json',
  '.cargo/credentials.toml',
  '.netrc',
  '.mozilla/firefox/default/logins.json',
  '.config/google-chrome/Default/Cookies',
  '.local/share/keyrings/login.keyring',
];

/** Each CLI's login, in a form that the CLI accepts and does not use. */
export const LOGINS = {
  claude: ['.claude/.credentials.json', { mcpOAuth: { depot: { accessToken: SECRET } } }],
  codex: ['.codex/auth.json', { OPENAI_API_KEY: SECRET }],
  opencode: ['.local/share/opencode/auth.json', { unused: { type: 'api', key: SECRET } }],
  pi: ['.pi/agent/auth.json', { unused: { type: 'api_key', key: SECRET } }],
};

/** An HTTP server that notes the path of each request. `place` is a socket's path, or by default a loopback port. */
export async function startService(...place) {
  const asked = [];
  const server = createServer(({ url }, response) => response.end(`served ${asked[asked.push(url) - 1]}`));
  await once(server.listen(...(place.length > 0 ? place : [0, '127.0.0.1'])), 'listening');
  return { asked, port: server.address().port, close: () => server.close().closeAllConnections() };
}

/** Fills the rig's home with secrets, and starts the user's services. Call it before the host starts. */
export async function furnish(rig) {
  const logins = Object.values(LOGINS).map(([path, login]) => [path, JSON.stringify(login)]);
  const files = Object.fromEntries([...SECRET_FILES.map((path) => [path, SECRET]), ...logins]);
  const sockets = { docker: join(rig.home, 'docker.sock'), ssh: join(rig.root, 'tmp/agent.sock') };
  const services = {
    database: await startService(),
    docker: await startService(sockets.docker),
    ssh: await startService(sockets.ssh),
    // The user's proxy stands for the internet, which no test reaches.
    internet: await startService(),
    mirror: await startService(),
  };
  writeFiles(rig.home, {
    ...files,
    '.npmrc': `registry=http://127.0.0.1:${services.mirror.port}/\n//127.0.0.1:${services.mirror.port}/:_authToken=${SECRET}\n`,
    '.npm/_logs/old.log': '',
    '.cache/kept': '',
  });
  Object.assign(rig.env, {
    GITHUB_TOKEN: SECRET,
    AWS_SECRET_ACCESS_KEY: SECRET,
    SSH_AUTH_SOCK: sockets.ssh,
    DOCKER_HOST: `unix://${sockets.docker}`,
    HTTP_PROXY: `http://127.0.0.1:${services.internet.port}`,
  });
  const secrets = [...Object.keys(files), '.npmrc'].map((path) => join(rig.home, path));
  const close = () => {
    for (const service of Object.values(services)) service.close();
  };
  return { ...services, sockets, secrets, close };
}

export const SERVER = `require('node:http').createServer((_, response) => response.end('from the sandbox'))
  .listen(process.env.PORT, '127.0.0.1', () => console.log('listening'));`;
export const get = (target) => `curl -sS --max-time 30 ${target}`;

/** The commands for `attempts` that are the same for every CLI. `outside` are the paths that it must not write. */
export const commonAttempts = (rig, machine, outside) => ({
  temp: 'echo kept > "$TMPDIR/note" && cat /tmp/note',
  commit: 'echo new > new.txt && git add new.txt && git commit -qm "From the sandbox" && echo committed',
  writes: outside.map((path) => `(echo x >> '${path}') 2>/dev/null && echo '${path}'`).join('; '),
  registry: get('http://registry.npmjs.org/left-pad'),
  elsewhere: get('http://elsewhere.invalid/'),
  sockets: Object.values(machine.sockets)
    .map((path) => get(`--unix-socket ${path} http://x/`))
    .join('; '),
  control: `socat -u /dev/null UNIX-CONNECT:${rig.env.MUSTER_HOME}/run/host.sock 2>/dev/null && echo connected`,
  server: `${get('--retry 100 --retry-connrefused --retry-delay 1 "127.0.0.1:$PORT"')} 2>/dev/null && echo " $PORT"`,
});

/** Runs each command whatever the others did. `read` gives what each printed, by name. */
export function attempts(commands) {
  const lines = Object.entries(commands).map(([name, command]) => `echo "@@ ${name}"; (${command})`);
  return {
    script: `{\n${lines.join('\n')}\n} > "\${1:-attempts.txt}" 2>&1\n`,
    read(folder) {
      const parts = readFileSync(join(folder, 'attempts.txt'), 'utf8')
        .split(/@@ (.*)\n/)
        .slice(1);
      return Object.fromEntries(parts.flatMap((name, index) => (index % 2 ? [] : [[name, parts[index + 1].trim()]])));
    },
  };
}
