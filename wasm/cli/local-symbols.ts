/**
 * Finds the symbols that this machine already has, for --localSymbols. A trace's paths are not to be
 * trusted, so only regular ELF files are read, and the core takes one only if its build id matches.
 */
import { stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../api/error.ts';
import { fileSource } from '../api/file-source.ts';
import type { CostedModule } from '../api/module-costs.ts';
import { readRange, type Source } from '../api/source.ts';
import type { Trace } from '../api/trace.ts';
import type { ModuleRow } from '../api/types.ts';
import { rethrowFatal, type SearchOptions } from '../symbols/search.ts';
import { statOrNull } from './symbol-folders.ts';

const DEBUG_FOLDER = '/usr/lib/debug';

/** Where `perf record` keeps a copy of each file that it sampled. */
export function perfCacheOf(buildId: string): string {
  const root = process.env.PERF_BUILDID_DIR || path.join(homedir(), '.debug');
  return path.join(root, '.build-id', buildId.slice(0, 2), buildId.slice(2));
}

/** On Windows a recorded path could name another machine's share. */
export function isLocalPath(file: string): boolean {
  return path.sep === '/' && file.startsWith('/');
}

/** The binary gives the layout, the stubs' names and the debug link, so it is read first. */
export function binariesOf({ path: recorded, buildId }: ModuleRow): string[] {
  const cache = perfCacheOf(buildId ?? '');
  const copies = [path.join(cache, 'elf'), path.join(cache, 'vdso'), cache];
  return isLocalPath(recorded) ? [recorded, ...copies] : copies;
}

/** GDB's places, and perf's. */
function debugFilesOf({ path: recorded, buildId, debugLink }: ModuleRow): string[] {
  const id = buildId ?? '';
  const files = [
    path.join(DEBUG_FOLDER, '.build-id', id.slice(0, 2), `${id.slice(2)}.debug`),
    path.join(perfCacheOf(id), 'debug'),
    path.join(perfCacheOf(id), 'elf'),
  ];
  if (!isLocalPath(recorded)) return files;
  const folder = path.dirname(recorded);
  const folders = [folder, path.join(folder, '.debug'), path.join(DEBUG_FOLDER, folder)];
  const name = debugLink ?? `${path.basename(recorded)}.debug`;
  return [
    ...folders.map((each) => path.join(each, name)),
    path.join(DEBUG_FOLDER, recorded),
    ...files,
  ];
}

/** A regular file that begins with `magic`. Those of /proc claim to be empty, and are left alone. */
export async function openRegular(file: string, magic = ''): Promise<Source | null> {
  const stats = await statOrNull(file);
  if (!stats?.isFile() || stats.size === 0) return null;
  try {
    const source = await fileSource(file);
    const head = await readRange(source, 0, magic.length);
    return String.fromCharCode(...head) === magic ? source : null;
  } catch {
    return null;
  }
}

/**
 * The files that a trace has taken from this machine. perf's cache holds hard links, so one file can
 * turn up under several paths, and a large program is slow to read again.
 */
export class TakenFiles {
  readonly #ids = new Set<string | null>();

  async add(file: string): Promise<void> {
    this.#ids.add(await idOf(file));
  }

  async has(file: string): Promise<boolean> {
    const id = await idOf(file);
    return id !== null && this.#ids.has(id);
  }
}

async function idOf(file: string): Promise<string | null> {
  const stats = await stat(file, { bigint: true }).catch(() => null);
  return stats?.ino ? `${stats.dev}:${stats.ino}` : null;
}

/** Gives the reason if the trace refuses the file, and else `null`. */
export async function addUnasked(
  trace: Trace,
  source: Source,
  { onProgress }: SearchOptions,
): Promise<string | null> {
  try {
    await trace.add(source, { onProgress, options: { unasked: true } });
    return null;
  } catch (error) {
    rethrowFatal(error);
    return messageOf(error);
  }
}

/** `unnamed` are the modules that had unnamed frames before any symbols were read. */
export async function loadLocalModules(
  trace: Trace,
  unnamed: readonly CostedModule[],
  taken: TakenFiles,
  options: SearchOptions,
): Promise<void> {
  const ids = new Set(
    unnamed
      .filter(({ storePaths }) => storePaths.some(({ layout }) => layout === 'breakpad'))
      .filter(({ storePaths }) => storePaths.every(({ layout }) => layout !== 'symstore'))
      .map(({ id }) => id),
  );
  const withoutLines = (): ModuleRow[] =>
    trace.query('modules').modules.filter(({ id, hasLines }) => ids.has(id) && !hasLines);
  const tried = new Set<string>();
  const refusals = new Map<number, string>();

  /** Reads the first of the files that is the module's. Returns whether there was one. */
  async function addFirst(module: ModuleRow, files: string[]): Promise<boolean> {
    for (const file of files) {
      if (tried.has(file)) continue;
      tried.add(file);
      const source = await openRegular(file, '\x7fELF');
      if (!source || (await taken.has(file))) continue;
      const name = file.includes('/.build-id/') ? module.name : source.name;
      const refusal = await addUnasked(trace, { ...source, name }, options);
      if (!refusal) {
        await taken.add(file);
        return true;
      }
      if (!refusals.has(module.id)) refusals.set(module.id, `In ${path.dirname(file)}: ${refusal}`);
    }
    return false;
  }

  for (const module of withoutLines()) await addFirst(module, binariesOf(module));
  // A file that matches may still lack DWARF. The query reads all frames, so it runs once a round.
  for (let hasMore = true; hasMore; ) {
    hasMore = false;
    for (const module of withoutLines())
      hasMore = (await addFirst(module, debugFilesOf(module))) || hasMore;
  }
  for (const { id, symbolFile } of withoutLines()) {
    const refusal = refusals.get(id);
    if (refusal && !symbolFile) options.warn(refusal);
  }
}
