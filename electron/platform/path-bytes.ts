/** Turns a path that was read with one character for each byte into text. */
export const decodePath = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
export const encodePath = (text: string): string => Buffer.from(text).toString('latin1');
