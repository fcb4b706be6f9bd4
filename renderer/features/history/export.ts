import { formatOf } from '../../../shared/contract/history/formats';
import type { Source } from '../../../shared/contract/history/inputs';
import { counted } from '../../../shared/util/text';
import { call, desktop } from '../../shell/bridge';
import { showToast } from '../../ui/toasts';

export async function exportTranscript(source: Source, name: string): Promise<void> {
  const path = await desktop('pickExport', { name });
  if (!path) return;
  const { rows } = await call('history.export', { source, format: formatOf(path), path });
  showToast(`Wrote ${counted(rows, 'row')} to ${path}.`);
}
