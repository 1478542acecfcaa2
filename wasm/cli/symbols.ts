/** Finds symbols for an export: in what --symbols names, then along the debuggers' symbol paths. */
import { homedir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../api/error.ts';
import { fileSource } from '../api/file-source.ts';
import {
  DEFAULT_TIMEOUT_MS,
  type HttpOptions,
  type HttpSource,
  httpSource,
} from '../api/http-source.ts';
import type { CostedModule, StorePath } from '../api/module-costs.ts';
import type { Trace } from '../api/trace.ts';
import type { ModuleRow, Options } from '../api/types.ts';
import { otherBuildTest, scanFolder } from '../symbols/folder-scan.ts';
import {
  addressProblem,
  httpStore,
  isFileAddress,
  isReadByRanges,
  shownAddress,
} from '../symbols/http-store.ts';
import {
  type Found,
  rethrowFatal,
  type Store,
  type StoreSearchOptions,
  searchStore,
} from '../symbols/search.ts';
import { searchStoreForMaps } from '../symbols/source-maps.ts';
import {
  isAddress,
  type PathEntry,
  parseSymbolPath,
  usesPathSyntax,
} from '../symbols/symbol-path.ts';
import { stillWanted, wantedModules } from '../symbols/wanted.ts';
import { keptSymbolsOf } from './kept-symbols.ts';
import { KERNEL, loadLocalJit, loadLocalKernel } from './local-runtime-symbols.ts';
import { loadLocalModules, TakenFiles } from './local-symbols.ts';
import { type Flag, type Request, usageError, valueFlag } from './request.ts';
import { folderStore, isSymstore, listFolder, localCopy, statOrNull } from './symbol-folders.ts';
import { clearStatus, say, showProgress, showStatus } from './terminal.ts';
import { addMappedBinaries, unwindStacks } from './unwind.ts';

interface SymbolLocation extends PathEntry {
  /** Given by itself to --symbols: it may be a file, and it must exist. */
  isNamed?: boolean;
  /** It is known to be a debuginfod server, so no other layout is tried. */
  isDebuginfod?: boolean;
}

const SECONDS_A_DAY = 86_400;

const SYMBOLS = valueFlag({
  flag: 'symbols',
  type: 'texts',
  placeholder: 'PATH_OR_URL',
  help: 'A symbol file or source map, a folder, a store, or srv*CACHE*URL. Searched before _NT_SYMBOL_PATH.',
});

const TIMEOUT = valueFlag({
  flag: 'symbolTimeout',
  type: 'number',
  min: 0.001,
  max: SECONDS_A_DAY,
  default: DEFAULT_TIMEOUT_MS / 1000,
  placeholder: 'SECONDS',
  help: 'How long a symbol store may stay silent.',
});

const LOCAL = valueFlag({
  flag: 'localSymbols',
  type: 'switch',
  default: true,
  help: "Also use this machine's own Linux programs, debug files, JIT maps and kernel symbols where they match, and then DEBUGINFOD_URLS.",
});

export const SYMBOL_FLAGS: readonly Flag[] = [
  {
    ...SYMBOLS,
    apply(request, text): void {
      if (!text) throw usageError('--symbols needs a file, a folder or an address.');
      SYMBOLS.apply(request, text);
    },
  },
  LOCAL,
  TIMEOUT,
];

const MAX_LISTED = 5;

function defaultCache(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const root = XDG_CACHE_HOME || LOCALAPPDATA || path.join(homedir(), '.cache');
  return path.join(root, 'tracedrop', 'symbols');
}

function placesOf(symbols: readonly string[]): SymbolLocation[] {
  const places: SymbolLocation[] = [
    ...symbols.flatMap((text) =>
      usesPathSyntax(text) ? parseSymbolPath(text) : { location: text, caches: [], isNamed: true },
    ),
    ...parseSymbolPath(process.env._NT_SYMBOL_PATH ?? ''),
    ...parseSymbolPath(process.env._NT_ALT_SYMBOL_PATH ?? ''),
  ];
  // On another system C:\symbols would become a folder of that name in the current one.
  const isForeign = (folder: string): boolean => path.sep === '/' && /^([a-z]:|\\)\\/i.test(folder);
  const usable = (folder: string): string =>
    !folder || isForeign(folder) ? defaultCache() : folder;
  return places.map((place) => ({
    ...place,
    location: place.isNamed ? place.location : usable(place.location),
    caches: [...new Set(place.caches.map(usable))],
  }));
}

function debuginfodServers(): SymbolLocation[] {
  const addresses = (process.env.DEBUGINFOD_URLS ?? '').split(/\s+/).filter(isAddress);
  const cache = defaultCache();
  const servers = addresses.map((location) => ({ location, caches: [cache], isDebuginfod: true }));
  return servers.length > 0 ? [{ location: cache, caches: [] }, ...servers] : [];
}

class SymbolLoader {
  readonly taken = new TakenFiles();
  readonly #warned = new Set<string>();
  readonly #search: StoreSearchOptions;

  constructor(
    readonly trace: Trace,
    readonly http: HttpOptions,
    exportOptions: Options,
  ) {
    this.#search = {
      exportOptions,
      onProgress: showProgress,
      onStep: ({ name, done, total }): void => showStatus(`Symbols: ${done} of ${total}, ${name}`),
      warn: (message): void => {
        if (!this.#warned.has(message)) say(`warning: ${message}`);
        this.#warned.add(message);
      },
    };
  }

  /** Returns the modules that are still wanted. */
  async search(places: readonly SymbolLocation[], wanted: CostedModule[]): Promise<CostedModule[]> {
    let missing = wanted;
    // Finding what is still wanted walks every module, so it is done once for a run of files.
    let hasNewFiles = false;
    for (const place of places) {
      const { location, isNamed } = place;
      const stats = isAddress(location) ? null : await statOrNull(location);
      if (isAddress(location) || stats?.isDirectory()) {
        if (hasNewFiles) missing = this.#stillWanted(missing);
        hasNewFiles = false;
        missing = await (stats
          ? this.#searchFolder(place, missing)
          : this.#searchAddress(place, missing));
      } else if (isNamed && stats) {
        await this.#addFile(location, async () => ({ source: await fileSource(location) }));
        hasNewFiles = true;
      } else if (isNamed) {
        this.#search.warn(`--symbols ${location}: there is no such file or folder.`);
      }
    }
    return hasNewFiles ? this.#stillWanted(missing) : missing;
  }

  /** Returns the modules that are still wanted. */
  async searchMachine(
    unnamed: CostedModule[],
    missing: CostedModule[],
    traceFile: string,
  ): Promise<CostedModule[]> {
    await loadLocalModules(this.trace, unnamed, this.taken, this.#search);
    await loadLocalJit(this.trace, unnamed, traceFile, this.#search);
    await loadLocalKernel(this.trace, unnamed, this.#search);
    // A server is slow, so it is not asked again for what this machine's debug files leave unnamed.
    const { modules } = this.trace.query('modules');
    const complete = new Set(modules.filter(({ hasLines }) => hasLines).map(({ id }) => id));
    return this.#stillWanted(missing.filter(({ id }) => !complete.has(id)));
  }

  async #searchAddress(place: SymbolLocation, missing: CostedModule[]): Promise<CostedModule[]> {
    const { location, caches, isNamed } = place;
    const problem = addressProblem(location);
    if (problem) {
      this.#search.warn(`${location.replace(/\/\/[^/]*@/, '//')} ${problem}.`);
      return missing;
    }
    if (isNamed && isFileAddress(location)) {
      await this.#addFile(shownAddress(location), async () =>
        this.#uncached(await httpSource(location, this.http)),
      );
      return this.#stillWanted(missing);
    }
    const prepare = (remote: HttpSource, at: StorePath): Promise<Found> =>
      caches.length > 0 ? localCopy(remote, { at, caches }, this.#search) : this.#uncached(remote);
    const store = httpStore(location, this.http, prepare);
    if (isNamed) await searchStoreForMaps(this.trace, store, this.#search);
    const select: Store['select'] = async (paths) =>
      paths.filter(({ layout }) => layout === 'debuginfod');
    return this.#searchStore(place.isDebuginfod ? { ...store, select } : store, missing);
  }

  async #searchFolder(place: SymbolLocation, wanted: CostedModule[]): Promise<CostedModule[]> {
    const { location, isNamed } = place;
    const caches = place.caches.filter((cache) => path.resolve(cache) !== path.resolve(location));
    const store = folderStore(location, async (source, at) =>
      caches.length > 0 && at.layout !== 'flat'
        ? localCopy(source, { at, caches }, this.#search)
        : { source },
    );
    if (!isNamed || isSymstore(location)) return this.#searchStore(store, wanted);
    // As the page reads a dropped folder, so that both give the same profile. Even with nothing
    // `wanted` it may name code that has no id, as a perf map does.
    const { modules } = this.trace.query('modules');
    const files = await listFolder(location, otherBuildTest(modules));
    await scanFolder(this.trace, location, files, this.#search);
    return this.#stillWanted(wanted);
  }

  #stillWanted(modules: CostedModule[]): CostedModule[] {
    return stillWanted(this.trace, modules, this.#search.exportOptions);
  }

  #searchStore(store: Store, missing: CostedModule[]): Promise<CostedModule[]> {
    return searchStore(this.trace, store, missing, this.#search);
  }

  async #uncached(remote: HttpSource): Promise<Found> {
    return isReadByRanges(remote) ? { source: remote } : localCopy(remote, null, this.#search);
  }

  async #addFile(name: string, find: () => Promise<Found>): Promise<void> {
    let found: Found | undefined;
    try {
      found = await find();
      await this.trace.add(found.source, { onProgress: showProgress });
    } catch (error) {
      rethrowFatal(error);
      this.#search.warn(`--symbols ${name}: ${messageOf(error).replace(/\.?$/, '.')}`);
    } finally {
      await found?.settle?.(false);
    }
  }
}

function noteModules(modules: readonly CostedModule[], sentence: (names: string) => string): void {
  const names = modules.slice(0, MAX_LISTED).map(({ name }) => name);
  if (modules.length > names.length) names.push(`${modules.length - names.length} more`);
  if (names.length > 0) say(`note: ${sentence(names.join(', '))}`);
}

function noteJitAdvice(trace: Trace, unnamed: CostedModule[]): void {
  const { modules } = trace.query('modules');
  const named = new Set(modules.filter(({ symbolFile }) => symbolFile).map(({ id }) => id));
  const lacking = unnamed
    .filter(({ id }) => !named.has(id))
    .sort((a, b) => b.cost.total - a.cost.total);
  const advice = new Set(lacking.flatMap((module) => module.advice ?? []));
  for (const sentences of [...advice].slice(0, MAX_LISTED)) say(`note: ${sentences}`);
}

function noteMissing(trace: Trace, unnamed: CostedModule[], missing: CostedModule[]): void {
  const named = trace.query('modules').modules.filter(({ symbolFile }) => symbolFile);
  const namedIds = new Set(named.map(({ id }) => id));
  const hasNoFile = ({ id }: CostedModule): boolean => !namedIds.has(id);
  noteModules(missing.filter(hasNoFile), (names) => `no symbols were found for ${names}.`);
  noteModules(
    unnamed
      .filter(
        ({ buildId, pid, path: file }) => !buildId && !pid && /^\/(?!.*\.ko(\.\w+)?$)/.test(file),
      )
      .filter(hasNoFile),
    (names) =>
      `the trace has no build id for ${names}. Give the files to --symbols, or record with perf's --buildid-all.`,
  );
  noteModules(
    unnamed.filter(({ name }) => name === KERNEL).filter(hasNoFile),
    (name) => `no store can name ${name}. Give --symbols a copy of that machine's /proc/kallsyms.`,
  );
  noteModules(
    unnamed.filter(({ path: file }) => /\.ko(\.\w+)?$/.test(file)).filter(hasNoFile),
    (names) =>
      `give --symbols a copy of /proc/kallsyms from the trace's own boot to name ${names}.`,
  );
}

/** Only such code can have symbols on this machine: a file, the kernel, or anonymous memory. */
function isOfLinux({ path: file, pid }: ModuleRow): boolean {
  return pid !== null || /^[/[]/.test(file);
}

export async function loadSymbols(trace: Trace, request: Request): Promise<void> {
  const { options } = request;
  if (options.loadSymbols === false) {
    await unwindStacks(trace);
    return;
  }
  if (process.env._NT_SYMCACHE_PATH) {
    say("note: _NT_SYMCACHE_PATH is ignored, since only WPA can read its cache's format.");
  }
  const places = placesOf([...(SYMBOLS.valueIn(request) ?? []), ...keptSymbolsOf(request.files)]);
  if (places.length === 0 && !trace.query('modules').modules.some(isOfLinux)) return;
  const loader = new SymbolLoader(trace, { timeoutMs: TIMEOUT.valueIn(request) * 1000 }, options);
  // Modules that are only in waits outside the export are left out, since nothing here shows them.
  const unnamedNow = (): CostedModule[] =>
    trace.query('moduleCosts', options).modules.filter(({ cost }) => cost.unnamedFrames > 0);
  const traceFile = request.files[0] ?? '-';
  // Debug files and the kernel's symbols are slow to read, so they come after the stacks are whole.
  if (LOCAL.valueIn(request)) {
    await addMappedBinaries(trace, traceFile, loader.taken);
    await unwindStacks(trace);
  }
  let unnamed = unnamedNow();
  let missing: CostedModule[];
  const isLocal = LOCAL.valueIn(request) && unnamed.some(isOfLinux);
  // Unwound stacks reach further modules, whose binaries may in turn take them further.
  for (let toSearch = places; ; ) {
    missing = await loader.search(toSearch, wantedModules(unnamed));
    if (isLocal) {
      missing = await loader.searchMachine(unnamed, missing, traceFile);
      missing = await loader.search(debuginfodServers(), missing);
    }
    if (!(await unwindStacks(trace))) break;
    unnamed = unnamedNow();
    // The trace has itself read again all that the named files and folders gave it.
    toSearch = places.filter(({ isNamed, location }) => !isNamed || isAddress(location));
  }
  clearStatus();
  if (places.length > 0 || isLocal) noteMissing(trace, unnamed, missing);
  noteJitAdvice(trace, unnamed);
}
