import { inOrder } from '../../shared/contract/agents/rows';
import type { Row } from '../../shared/contract/agents/transcript';
import { MusterError } from '../../shared/contract/errors';
import { rowText } from '../../shared/format/row-wording';
import type { ControlClient } from '../transports/socket/client';
import { acrossHostsFor, connectToHost } from './connection';
import { print } from './output';

const PAGE_ROWS = 500;

async function readRows(host: ControlClient, agent: string, tail = Number.POSITIVE_INFINITY): Promise<Row[]> {
  let rows: Row[] = [];
  for (;;) {
    const limit = Math.min(PAGE_ROWS, tail - rows.length);
    const page = await host.call('transcript.page', { agent, before: rows[0]?.seq, limit });
    rows = [...page.rows, ...rows];
    if (!page.hasEarlier || rows.length >= tail) return inOrder(rows);
  }
}

export async function printLog(agent: string, tail: number | undefined): Promise<void> {
  print(await readRows(await connectToHost(), agent, tail), (rows) => rows.map(rowText).join('\n'));
}

/** Prints each revision of a row once, until the agent is removed. */
export function followLog(name: string, tail: number | undefined): Promise<void> {
  const printed = new Map<number, number>();
  const printNew = (rows: Row[]): void => {
    for (const row of rows) {
      if (row.rev <= (printed.get(row.seq) ?? 0)) continue;
      printed.set(row.seq, row.rev);
      print(row, rowText);
    }
  };
  return acrossHostsFor(name, async (host, agent) => {
    // Rows that are pushed while earlier ones are being read are printed after those.
    let held: Row[] | undefined = [];
    const removed = new Promise<boolean>((resolve) => {
      host.onPush = (push) => {
        if (push.type !== 'rows') resolve(true);
        else if (held) held.push(...push.rows);
        else printNew(push.rows);
      };
    });
    await host.request({ type: 'follow', agent });
    printNew([...(await readRows(host, agent, tail)), ...held]);
    held = undefined;
    if (!(await Promise.race([removed, host.closed]))) throw new MusterError('no-host', 'The host has quit.');
  });
}
