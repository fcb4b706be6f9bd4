import type { ComponentType } from 'react';
import { lazy } from 'react';

/** A component whose code is fetched when it is first rendered. */
export const lazyView = <Props>(load: () => Promise<ComponentType<Props>>): ComponentType<Props> =>
  lazy(async () => ({ default: await load() })) as ComponentType<Props>;
