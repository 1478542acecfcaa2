/** Looks in stores for the symbols that an export lacks. No failure of a store is ever thrown. */
import { TracedropError } from '../api/error.ts';
import type { CostedModule, StoreLayout, StorePath } from '../api/module-costs.ts';
import type { Source } from '../api/source.ts';
import type { Progress, Trace } from '../api/trace.ts';
import { type Failure, failureOf, StoreHealth } from './store-health.ts';

export interface Found {
  source: Source;
  /** Called last, with whether the trace took the file. */
  settle?(accepted: boolean): Promise<void>;
}

export interface Store {
  name: string;
  /** Those of a module's paths that this store could have. */
  select(paths: readonly StorePath[]): Promise<readonly StorePath[]>;
  /** `null`: it is not there. */
  open(path: StorePath): Promise<Found | null>;
}

export interface SearchOptions {
  /** Stops the search, which then throws the signal's reason. What was read stays. */
  signal?: AbortSignal;
  /** Of one file. */
  onProgress?: (progress: Progress) => void;
  /** Of the modules looked for in a store, or the files looked at in a folder. */
  onStep?: (progress: Progress) => void;
  warn(message: string): void;
}

/** As many as a browser opens connections to one host. */
const MOST_AT_ONCE = 6;

const turns = new WeakMap<Trace, Promise<unknown>>();

/** A trace reads one file at a time. Runs `read` once the earlier ones are done. */
export function inTurn<T>(trace: Trace, read: () => Promise<T>): Promise<T> {
  const result = (turns.get(trace) ?? Promise.resolve()).then(read, read);
  turns.set(trace, result);
  return result;
}

/** Passes on what is no fault of a file or a store: a cancellation, or a crash of the module. */
export function rethrowFatal(error: unknown, signal?: AbortSignal): void {
  signal?.throwIfAborted();
  if (error instanceof TracedropError && error.code === 'internal') throw error;
}

/** The modules worth looking for, costliest first, and each build once. */
export function wantedModules(modules: readonly CostedModule[]): CostedModule[] {
  const seen = new Set<string | null>();
  return modules
    .filter(({ symbolFile, storePaths }) => !symbolFile && storePaths.length > 0)
    .sort((a, b) => b.cost.total - a.cost.total)
    .filter(({ buildId }) => !seen.has(buildId) && seen.add(buildId));
}

export function stillMissing(trace: Trace, modules: readonly CostedModule[]): CostedModule[] {
  const named = trace.query('modules').modules.filter(({ symbolFile }) => symbolFile);
  const ids = new Set(named.map(({ id }) => id));
  return modules.filter(({ id }) => !ids.has(id));
}

/** False: it is not there. */
async function read(
  trace: Trace,
  found: Found | null,
  { signal, onProgress }: SearchOptions,
): Promise<boolean> {
  if (!found) return false;
  let accepted = false;
  try {
    const kind = await trace.identify(found.source);
    // Of an unknown file the core can say what it is.
    if (kind !== 'symbols' && kind !== 'unknown') {
      throw new TracedropError('bad-input', 'what it sent is not a symbol file');
    }
    await inTurn(trace, () => trace.add(found.source, { signal, onProgress }));
    accepted = true;
  } finally {
    await found.settle?.(accepted);
  }
  return true;
}

async function lookUp(
  trace: Trace,
  store: Store,
  module: CostedModule,
  health: StoreHealth,
  options: SearchOptions,
): Promise<void> {
  const failures = new Map<StoreLayout, Failure>();
  const answered = new Set<StoreLayout>();
  let paths: readonly StorePath[] = module.storePaths;
  const fail = (error: unknown, layout?: StoreLayout): void => {
    rethrowFatal(error, options.signal);
    const failure = failureOf(error);
    const isOfAll = !layout || failure.kind === 'silence';
    for (const each of isOfAll ? paths.map((path) => path.layout) : [layout]) {
      if (!failures.has(each) || isOfAll) failures.set(each, failure);
    }
  };
  try {
    paths = await store.select(paths);
  } catch (error) {
    fail(error);
  }
  for (const path of paths) {
    const { layout } = path;
    const earlier = failures.get(layout)?.kind;
    if (earlier === 'silence' || earlier === 'refusal' || health.skips(layout, module)) continue;
    try {
      const isRead = await read(trace, await store.open(path), options);
      if (isRead) return health.noteHit(layout, failures);
      answered.add(layout);
    } catch (error) {
      fail(error, layout);
    }
  }
  for (const layout of answered) if (!failures.has(layout)) health.noteAbsence(layout);
  for (const [layout, failure] of failures) health.noteFailure(layout, module, failure);
}

/** Answers with the modules that still have no symbols. */
export async function searchStore(
  trace: Trace,
  store: Store,
  modules: readonly CostedModule[],
  options: SearchOptions,
): Promise<CostedModule[]> {
  const health = new StoreHealth();
  const waiting = [...modules];
  let done = 0;
  if (modules.length > 0) options.onStep?.({ name: store.name, done, total: modules.length });
  const work = async (): Promise<void> => {
    for (let module = waiting.shift(); module; module = waiting.shift()) {
      options.signal?.throwIfAborted();
      await lookUp(trace, store, module, health, options);
      options.onStep?.({ name: store.name, done: ++done, total: modules.length });
    }
  };
  // All must end, so that none is still reading or cleaning up when the caller goes on.
  for (const result of await Promise.allSettled(Array.from({ length: MOST_AT_ONCE }, work))) {
    if (result.status === 'rejected') throw result.reason;
  }
  for (const warning of health.warnings()) options.warn(`${store.name} ${warning}`);
  return health.hasHits ? stillMissing(trace, modules) : [...modules];
}
