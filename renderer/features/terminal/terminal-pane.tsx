import '@xterm/xterm/css/xterm.css';
import './terminal.css';
import { type DragEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { quote } from 'shell-quote';
import type { Agent } from '../../../shared/contract/agents/schemas';
import { hasPeerPermission } from '../../shell/access';
import { menuItems } from '../../shell/actions';
import type { Tab } from '../../shell/layout';
import { agentTab } from '../../shell/layout';
import { useHost } from '../../shell/store';
import { controlsOf, setTabControls } from '../../shell/tab-controls';
import { useFocusOnRequest } from '../../shell/use-focus-on-request';
import { Button } from '../../ui/button';
import { loadFont } from '../../ui/fonts';
import { RightClickMenu } from '../../ui/menu';
import { claimDroppedFiles } from '../files/dropped-files';
import { FindBar } from './find-bar';
import type { LiveTerminal } from './live-terminal';

let loaded: Promise<typeof import('./live-terminal')> | undefined;

/** Loaded lazily, since xterm is half of the page's code. */
export function loadTerminal(): NonNullable<typeof loaded> {
  loaded ??= Promise.all([import('./live-terminal'), loadFont('JetBrains Mono')]).then(([code]) => code);
  return loaded;
}

interface Props {
  agent: Agent;
  isFocused: boolean;
  /** Shows this job's terminal instead of the agent's. */
  jobId?: string;
  /** The tab that it is in, if that is not the agent's own. */
  tab?: Tab;
}

export function TerminalPane({ agent, isFocused, jobId, tab = agentTab(agent.id) }: Props): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [terminal, setTerminal] = useState<LiveTerminal>();
  const [isFinding, setFinding] = useState(false);
  const isReachable = useHost((host) => hasPeerPermission('attach', agent, host));
  const [problem, setProblem] = useState<string>();
  const [tries, setTries] = useState(0);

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
    return setTabControls(tab, {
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

  useFocusOnRequest(isFocused, () => terminal?.xterm.focus(), terminal !== undefined && !isFinding);

  const pasteFiles = (event: DragEvent): void => {
    const paths = claimDroppedFiles(event);
    if (paths) controlsOf(tab)?.paste(`${quote(paths)} `);
  };

  return (
    <>
      <RightClickMenu items={() => menuItems(['copy', 'paste', 'find'], { tab })}>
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
