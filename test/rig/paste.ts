/** The input that a terminal sends for a bracketed paste. */
export const pasted = (text) => `\x1b[200~${text.replaceAll('\n', '\r')}\x1b[201~`;
