const DAY_MS = 86_400_000;

/** How long the server keeps what a host has not fetched. */
export const KEPT_MS = 30 * DAY_MS;
/** An older offer may have had a claim that the server has dropped. */
export const OFFER_MS = KEPT_MS - DAY_MS;
/** A host remembers what it has had for as long as the server could give it again. */
export const REMEMBERED_MS = KEPT_MS + DAY_MS;
