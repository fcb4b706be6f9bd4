/** The choices of a time filter, by their length in days. */
export const PERIODS: [days: string, label: string][] = [
  ['', 'Any time'],
  ['1', 'Today'],
  ['7', 'The last 7 days'],
  ['30', 'The last 30 days'],
  ['365', 'The last year'],
];

export function startOf(days: string): number | undefined {
  const now = new Date();
  return days ? new Date(now.getFullYear(), now.getMonth(), now.getDate() - Number(days) + 1).getTime() : undefined;
}
