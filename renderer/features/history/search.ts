import { create } from 'zustand';
import type { Tab } from '../../shell/layout';
import type { Item } from './results';

export const HISTORY_TAB: Tab = { kind: 'history', id: '' };

/** The result that the user chose. It is kept outside the view, which unmounts while another tab is in front. */
export const usePickedResult = create<{ picked?: Item }>(() => ({}));

export const pickResult = (picked: Item | undefined): void => usePickedResult.setState({ picked });
