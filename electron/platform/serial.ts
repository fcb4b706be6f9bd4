export type Serial = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

/** Runs work one piece at a time, in the order given. A failure rejects only its own promise. */
export function serial(): Serial {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const done = last.then(work);
    last = done.catch(() => {});
    return done;
  };
}

/** The same, with a separate queue for each key. */
export function serialByKey(): <Result>(key: string, work: () => Promise<Result>) => Promise<Result> {
  const lasts = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const done = (lasts.get(key) ?? Promise.resolve()).then(work);
    const last: Promise<unknown> = done.catch(() => {}).then(() => lasts.get(key) === last && lasts.delete(key));
    lasts.set(key, last);
    return done;
  };
}
