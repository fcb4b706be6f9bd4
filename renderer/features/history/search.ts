import { create } from 'zustand';
import type { Tab } from '../../shell/layout';
import type { Item } from './results';

export const HISTORY_TAB: Tab = { kind: 'history', id: '' };

interface Search {
  query: { text: string; cwd: string; provider: string; days: string };
  picked?: Item;
}

const BLANK: Search = { query: { text: '', cwd: '', provider: '', days: '' } };

/** Kept outside the view, which unmounts while another tab is in front. */
export const useSearch = create<Search>(() => BLANK);

export const changeQuery = (change: Partial<Search['query']>): void =>
  useSearch.setState(({ query }) => ({ query: { ...query, ...change }, picked: undefined }));

export const pickResult = (picked: Item): void => useSearch.setState({ picked });

export const resetSearch = (): void => useSearch.setState(BLANK, true);
