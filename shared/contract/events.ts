/**
 * The fields of every event, by its type. Each feature adds its own:
 *
 *     declare module '../events' {
 *       interface HostEvents {
 *         radar: { findings: Finding[] };
 *       }
 *     }
 */
// biome-ignore lint/suspicious/noEmptyInterface: each feature adds to it
export interface HostEvents {}

export type EventType = keyof HostEvents;

export type HostEvent<Type extends EventType = EventType> = { [Each in Type]: { type: Each } & HostEvents[Each] }[Type];
