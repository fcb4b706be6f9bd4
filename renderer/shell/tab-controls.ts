import type { Tab } from './layout';
import { tabKey } from './layout';

/** How the Copy, Paste and Find actions reach the contents of a tab. */
interface TabControls {
  /** The selected text, where the browser's own selection does not have it. */
  selection?(): string;
  paste(text: string): void;
  /** Takes keys in a terminal's encoding. */
  type?(keys: string): void;
  find(): void;
}

const controlsByTab = new Map<string, TabControls>();

export const controlsOf = (tab: Tab | undefined): TabControls | undefined => tab && controlsByTab.get(tabKey(tab));

/** Returns a function that removes the controls, unless others have replaced them. */
export function setTabControls(tab: Tab, controls: TabControls): () => void {
  controlsByTab.set(tabKey(tab), controls);
  return () => void (controlsOf(tab) === controls && controlsByTab.delete(tabKey(tab)));
}
