import type { Terminal } from '@xterm/xterm';

let isAvailable: boolean | undefined;

function probe(): boolean {
  const context = document.createElement('canvas').getContext('webgl2');
  context?.getExtension('WEBGL_lose_context')?.loseContext();
  return context !== null;
}

/**
 * Draws with WebGL where there is any. Without it, or once its context is lost, xterm's DOM renderer draws.
 * The two measure cells differently, so `onChange` must fit the terminal again.
 */
export async function drawWithWebgl(terminal: Terminal, signal: AbortSignal, onChange: () => void): Promise<void> {
  isAvailable ??= probe();
  if (!isAvailable) return;
  const { WebglAddon } = await import('@xterm/addon-webgl');
  if (signal.aborted) return;
  const addon = new WebglAddon();
  const fallBack = (): void => {
    addon.dispose();
    onChange();
  };
  addon.onContextLoss(fallBack);
  try {
    terminal.loadAddon(addon);
    onChange();
  } catch {
    fallBack();
  }
}
