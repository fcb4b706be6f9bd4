import { useRef } from 'react';
import { call } from '../../shell/bridge';
import { attempt } from '../../ui/toasts';
import { changeDraft, useDrafts } from './drafts';

interface History {
  /** Whether the arrow keys browse the history: the draft is empty, or is an unedited earlier message. */
  canMove(text: string, step: 1 | -1): boolean;
  move(step: 1 | -1): Promise<void>;
}

export function useHistory(agent: string): History {
  const browsing = useRef({ messages: [] as string[], at: -1 });
  return {
    canMove: (text, step) => (text === '' ? step === 1 : text === browsing.current.messages[browsing.current.at]),
    async move(step) {
      const typed = (): string => useDrafts.getState()[agent]?.text ?? '';
      if (typed() === '') {
        browsing.current = { messages: (await attempt(call('composer.read', { agent })))?.history ?? [], at: -1 };
        if (typed() !== '') return;
      }
      const { messages, at: before } = browsing.current;
      const at = Math.min(before + step, messages.length - 1);
      browsing.current = { messages, at };
      changeDraft(agent, () => ({ text: messages[at] ?? '' }));
    },
  };
}
