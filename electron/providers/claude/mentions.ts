/** Attaches files to a prompt: Claude reads each file that it mentions. */
export const withMentions = (text: string, paths: string[]): string =>
  [text, ...paths.map((path) => `@"${path}"`)].join('\n');
