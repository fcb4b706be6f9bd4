export interface PaneControls {
  /** What is selected where the page itself cannot tell. */
  selection?(): string;
  paste(text: string): void;
  /** Keys as a terminal sends them. */
  type?(keys: string): void;
  find(): void;
}

/** The terminals and chats on the screen, by agent. Actions reach them here. */
export const panesOnScreen = new Map<string, PaneControls>();

/** Returns the function that takes them away again, unless others have taken their place. */
export function putOnScreen(agentId: string, controls: PaneControls): () => void {
  panesOnScreen.set(agentId, controls);
  return () => void (panesOnScreen.get(agentId) === controls && panesOnScreen.delete(agentId));
}
