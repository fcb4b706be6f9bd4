import '@xterm/xterm/css/xterm.css';
import './terminal.css';
import { type DragEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { quote } from 'shell-quote';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { menuItems } from '../../shell/actions';
import { useDialogs } from '../../shell/dialogs';
import { useMay } from '../../shell/store';
import { panesOnScreen, putOnScreen } from '../../shell/tab-controls';
import { useFocusRequests } from '../../shell/tabs';
import { Button } from '../../ui/button';
import { loadFont } from '../../ui/fonts';
import { RightClickMenu } from '../../ui/menu';
import { claimFiles } from '../workspaces/folder-drop';
import { FindBar } from './find-bar';
import type { LiveTerminal } from './live-terminal';

let loaded: Promise<typeof import('./live-terminal')> | undefined;

/** xterm is half of the page's code. */
export function loadTerminal(): NonNullable<typeof loaded> {
  loaded ??= Promise.all([import('./live-terminal'), loadFont('JetBrains Mono')]).then(([code]) => code);
  return loaded;
}

/** An agent's terminal, or that of its job. */
export function TerminalPane({
  agent,
  isFocused,
  jobId,
}: {
  agent: Agent;
  isFocused: boolean;
  jobId?: string;
}): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [terminal, setTerminal] = useState<LiveTerminal>();
  const [isFinding, setFinding] = useState(false);
  const focusRequests = useFocusRequests();
  const isReachable = useMay('attach', agent);
  const [problem, setProblem] = useState<string>();
  const [tries, setTries] = useState(0);
  const hasDialog = useDialogs(({ queue }) => queue.length > 0);

  useEffect(() => {
    const opening = loadTerminal().then(({ LiveTerminal }) =>
      element.current ? new LiveTerminal(element.current) : undefined,
    );
    void opening.then(setTerminal);
    return () => void opening.then((opened) => opened?.dispose());
  }, []);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a view of another host's terminal ends with its connection
  useLayoutEffect(() => {
    if (!terminal) return;
    setProblem(undefined);
    terminal.follow(agent.id, setProblem, jobId);
    setFinding(false);
    return putOnScreen(agent.id, {
      selection: () => terminal.xterm.getSelection(),
      paste: (text) => {
        terminal.xterm.focus();
        void terminal.paste(text);
      },
      type: (keys) => terminal.xterm.input(keys),
      find: () => {
        setFinding(true);
        element.current?.parentElement?.querySelector('input')?.select();
      },
    });
  }, [terminal, agent.id, jobId, isReachable, tries]);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a pane that gains focus by a click has given it to what was clicked
  useEffect(() => {
    if (isFocused && !hasDialog && !isFinding) terminal?.xterm.focus();
  }, [terminal, hasDialog, isFinding, focusRequests]);

  const pasteFiles = (event: DragEvent): void => {
    const paths = claimFiles(event);
    if (paths) panesOnScreen.get(agent.id)?.paste(`${quote(paths)} `);
  };

  return (
    <>
      <RightClickMenu items={menuItems(['copy', 'paste', 'find'], agent)}>
        {/* biome-ignore lint/a11y/noStaticElementInteractions: xterm's own text area takes the keyboard */}
        <div ref={element} className="terminal-host" data-takes-files="paste their paths" onDrop={pasteFiles} />
      </RightClickMenu>
      {problem && (
        <div className="empty terminal-problem" role="alert">
          <p className="selectable">{problem}</p>
          <Button run={() => setTries(tries + 1)}>Try again</Button>
        </div>
      )}
      {terminal && isFinding && <FindBar terminal={terminal} onClose={() => setFinding(false)} />}
    </>
  );
}
