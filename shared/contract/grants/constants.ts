export const MAX_PATTERN_CHARS = 1000;
export const MAX_PATTERNS_PER_ANSWER = 20;
/** Each is tried on every request. */
export const MAX_PATTERNS_PER_WORKSPACE = 500;
