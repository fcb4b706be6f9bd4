import { once } from 'node:events';
import type { Command } from 'commander';
import { MusterError } from '../../shared/contract/errors';
import type { Workspace } from '../../shared/contract/workspaces/schemas';
import { dataHome } from '../platform/paths';
import { absolute } from './arguments';
import { call, connectToApp, connectToHost, findHost, spawnHost } from './connection';
import { diagnosisText, resourcesText } from './format';
import { print } from './output';

function workspaceText({ path, trusted, added }: Workspace & { added: boolean }): string {
  const trust = trusted ? 'It is trusted.' : 'Nothing runs in it until you trust it.';
  return `${added ? `Added ${path}` : `${path} is a workspace already`}. ${trust}`;
}

async function openApp(folder: string | undefined): Promise<void> {
  const app = await connectToApp();
  const workspace = folder === undefined ? undefined : await app.call('workspace.add', { path: absolute(folder) });
  await app.request({ type: 'show', folders: workspace ? [workspace.path] : [] });
  print(workspace ?? {}, () => (workspace ? workspaceText(workspace) : ''));
}

async function runHost(): Promise<void> {
  const host = await spawnHost('foreground');
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => host.kill(signal));
  print({ ready: true, home: dataHome(), pid: host.pid }, ({ home, pid }) => `ready: pid ${pid}, data in ${home}`);
  const [code, signal] = await once(host, 'exit');
  if (code !== 0) throw new MusterError('no-host', `The host ended with ${signal ?? `code ${code}`}.`);
}

export function addHostCommands(program: Command): void {
  program.argument('[dir]', 'open the app, and add this folder').action(openApp);

  program.command('host').description('run the core in the foreground, with no window').action(runHost);

  program
    .command('quit')
    .description('end the host; agents keep running')
    .option('--stop-agents', 'stop every agent first')
    .action(async ({ stopAgents = false }: { stopAgents?: boolean }) => {
      // Agents can be running with no host, and only a host can stop them.
      const host = await (stopAgents ? connectToHost() : findHost());
      await host?.quitHost(stopAgents);
      print({ wasRunning: host !== undefined }, () => (host ? '' : 'No host is running.'));
    });

  program
    .command('add <dir>')
    .description('add a workspace')
    .option('--trust', 'let agents run in it, and tell them that it is trusted')
    .action(async (folder: string, { trust }: { trust?: boolean }) => {
      print(await call('workspace.add', { path: absolute(folder), trust }), workspaceText);
    });

  program
    .command('top')
    .description("show each running agent's CPU, memory and listening ports")
    .action(async () => print(await call('agent.resources', {}), resourcesText));

  program
    .command('diagnostics')
    .description('print a report for a bug, with no secrets, names or conversation')
    .action(async () => print(await call('host.diagnostics', {}), (report) => JSON.stringify(report, undefined, 2)));

  program
    .command('recover')
    .description('set a damaged database aside, and continue from the last backup')
    .option('--empty', 'start with an empty database instead')
    .action(async ({ empty }: { empty?: boolean }) =>
      print(
        await call('host.recover', { from: empty ? 'nothing' : 'backup' }),
        ({ keptAt }) => `The damaged database is kept as ${keptAt}.`,
      ),
    );

  program
    .command('doctor')
    .description('say what is installed, signed in and wrong')
    .action(async () => print(await call('host.doctor', {}), diagnosisText));
}
