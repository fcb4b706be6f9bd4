/** The tokens that a step reports. `input` includes the cached ones, and `cacheWrite` those that are kept for an hour. */
export const tokensOf = ({ tokens = {} }) => ({
  input: 100,
  output: 20,
  cacheRead: 0,
  cacheWrite: 0,
  cacheWriteHour: 0,
  ...tokens,
});
