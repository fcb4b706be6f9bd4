import type { Failure } from '../../../shared/contract/agents/turns';

const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const WEEKDAYS = 'sun mon tue wed thu fri sat'.split(' ');
const RESET = new RegExp(
  [
    '(?:resets?|try again)(?: at| on)? ',
    `(?:(?<weekday>${WEEKDAYS.join('|')})[a-z]*,? (?:at )?)?`,
    '(?:(?<month>[a-z]{3})[a-z]* (?<day>\\d{1,2})[a-z]{0,2},? (?:(?<year>\\d{4}),? )?(?:at )?)?',
    '(?<hour>\\d{1,2})(?::(?<minute>\\d\\d))? ?(?<half>[ap])m',
    '(?: \\((?<zone>[\\w/+-]+)\\))?',
  ].join(''),
  'i',
);

export function kindOfHttpStatus(status: number | null | undefined): Failure['kind'] {
  if (status === 401 || status === 403) return 'auth';
  if (status === 402 || status === 429) return 'quota';
  return status && status >= 500 ? 'capacity' : 'other';
}

/** How far the clocks of a time zone are ahead of this machine's. */
function offsetOf(timeZone: string | undefined, now: number): number {
  const clock = (options?: Intl.DateTimeFormatOptions): number =>
    Date.parse(new Date(now).toLocaleString('en-US', { hourCycle: 'h23', ...options }));
  try {
    return timeZone ? clock({ timeZone }) - clock() : 0;
  } catch {
    return 0;
  }
}

/** When a limit ends, from a CLI's message: "resets 3pm (UTC)", "resets Mon 12:00am", "try again at Dec 26th, 2026 9:05 AM". */
export function resetTime(message: string, now: number): number | undefined {
  const { weekday, month, day, year, hour, minute = '0', half, zone } = RESET.exec(message)?.groups ?? {};
  if (hour === undefined) return undefined;
  const offset = offsetOf(zone, now);
  const time = new Date(now + offset);
  if (month) time.setFullYear(Number(year ?? time.getFullYear()), MONTHS.indexOf(month.toLowerCase()), Number(day));
  else if (weekday) time.setDate(time.getDate() + ((WEEKDAYS.indexOf(weekday.toLowerCase()) - time.getDay() + 7) % 7));
  time.setHours((Number(hour) % 12) + (half?.toLowerCase() === 'p' ? 12 : 0), Number(minute), 0, 0);
  // The time is cut to the minute, so one within this very minute has not passed.
  if (time.getTime() + 60_000 < now + offset && !year) {
    if (month) time.setFullYear(time.getFullYear() + 1);
    else time.setDate(time.getDate() + (weekday ? 7 : 1));
  }
  return time.getTime() - offset;
}

export function failureOf(kind: Failure['kind'], message: string, at: number): Failure {
  return { kind, message: message.slice(0, 2000), retryAt: kind === 'quota' ? resetTime(message, at) : undefined };
}

/** Some agents pass their model's error on only as text. */
const FAILURES: [RegExp, Failure['kind']][] = [
  [/\b40[13]\b|auth|api.?key|credential|log.?in/i, 'auth'],
  [/context.(length|window|limit)|too (long|large)|overflow/i, 'context'],
  [/\b(402|429)\b|quota|(rate|usage).limit|billing/i, 'quota'],
  [/\b5\d\d\b|overloaded|capacity|unavailable/i, 'capacity'],
];

export const kindOfErrorText = (text: string): Failure['kind'] =>
  FAILURES.find(([pattern]) => pattern.test(text))?.[1] ?? 'other';
