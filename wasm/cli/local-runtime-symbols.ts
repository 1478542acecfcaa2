/**
 * Finds the names of JIT code and of the kernel, for --localSymbols. Their files have no build id
 * and outlive what they describe, so each is read only if the recording shows that it is its own.
 */
import type { Stats } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import path from 'node:path';
import type { CostedModule } from '../api/module-costs.ts';
import { bytesSource } from '../api/source.ts';
import type { Trace } from '../api/trace.ts';
import type { SearchOptions } from '../symbols/search.ts';
import { addUnasked, isLocalPath, openRegular, perfCacheOf } from './local-symbols.ts';
import { statOrNull } from './symbol-folders.ts';

export const KERNEL = '[kernel.kallsyms]';

/** perf goes on writing after its last event, and its clock drifts from the monotonic one. */
const MAX_WRITING_MS = 60_000;
/** A file's times come from a coarse clock. */
export const FILE_TIME_SLACK_MS = 50;

interface LocalRecording {
  /** By the wall clock, in milliseconds. */
  start: number;
  end: number;
  owner: number;
}

/**
 * Gives the recording's times if it was made on this machine during this boot. perf's times count
 * from the boot, so that holds if the last of them matches the time at which the trace's file was
 * last written.
 */
async function localRecording(trace: Trace, file: string): Promise<LocalRecording | null> {
  const { sinceBootMs } = trace.query('modules');
  const stats = file === '-' ? null : await statOrNull(file);
  if (!sinceBootMs || !stats?.isFile()) return null;
  const boot = Date.now() - Number(process.hrtime.bigint()) / 1e6;
  const lead = boot + sinceBootMs.end - stats.mtimeMs;
  if (Math.abs(lead) > MAX_WRITING_MS) return null;
  const start = boot + sinceBootMs.start - Math.max(lead, 0);
  return { start, end: stats.mtimeMs, owner: stats.uid };
}

/** Anyone can write to /tmp, and a later process with the same pid replaces the file. */
function isOwnFile(stats: Stats, { start, end, owner }: LocalRecording): boolean {
  return (
    stats.isFile() &&
    [0, owner, process.getuid?.()].includes(stats.uid) &&
    stats.mtimeMs >= start - FILE_TIME_SLACK_MS &&
    stats.mtimeMs <= end + FILE_TIME_SLACK_MS
  );
}

/** `unnamed` are the modules that had unnamed frames before any symbols were read. */
export async function loadLocalJit(
  trace: Trace,
  unnamed: readonly CostedModule[],
  traceFile: string,
  options: SearchOptions,
): Promise<void> {
  const { modules } = trace.query('modules');
  const named = new Set(modules.filter(({ symbolFile }) => symbolFile).map(({ pid }) => pid));
  const pids = new Set(unnamed.map(({ pid }) => pid).filter((pid) => pid && !named.has(pid)));
  const recording = pids.size > 0 ? await localRecording(trace, traceFile) : null;
  if (!recording) return;
  const lifetimes = new Map<number | null, number>();
  for (const { pid } of trace.query('overview', { threads: false }).processes)
    lifetimes.set(pid, (lifetimes.get(pid) ?? 0) + 1);
  // A compiler maps its jitdump file, so that the recording has the path.
  const paths = new Map(modules.map(({ name, path: recorded }) => [name, recorded]));
  for (const pid of pids) {
    if (lifetimes.get(pid) !== 1) continue;
    const files = [
      [paths.get(`jit-${pid}.dump`) ?? '', 'DTiJ'],
      [`/tmp/perf-${pid}.map`, ''],
    ] as const;
    for (const [file, magic] of files) {
      const stats = isLocalPath(file) ? await lstat(file).catch(() => null) : null;
      const source = stats && isOwnFile(stats, recording) ? await openRegular(file, magic) : null;
      if (!source) continue;
      const refusal = await addUnasked(trace, source, options);
      if (!refusal) break;
      options.warn(refusal);
    }
  }
}

/** The build id's note: its sizes and type, the owner "GNU", and then the id. */
async function isRunningKernel(buildId: string): Promise<boolean> {
  const notes = await readFile('/sys/kernel/notes').catch(() => null);
  return notes?.includes(Buffer.from(`03000000474e5500${buildId}`, 'hex')) ?? false;
}

/** kallsyms lists the kernel's own symbols first, and then those that end in a module's "[name]". */
function withoutModules(kallsyms: Buffer): Buffer {
  const first = kallsyms.indexOf(']');
  return first < 0 ? kallsyms : kallsyms.subarray(0, kallsyms.lastIndexOf('\n', first) + 1);
}

/**
 * The kernel's own symbols are the same in each boot of one build, but for a shift that the
 * recording states. Its modules move each on its own, so their lines are left out.
 */
export async function loadLocalKernel(
  trace: Trace,
  unnamed: readonly CostedModule[],
  options: SearchOptions,
): Promise<void> {
  const id = unnamed.find(({ name }) => name === KERNEL)?.id;
  const kernel = trace.query('modules').modules.find((module) => module.id === id);
  if (!kernel?.buildId || !kernel.isAnchored || kernel.symbolFile) return;
  if (!/^([0-9a-f]{2}){8,}$/.test(kernel.buildId)) return;
  const copy = path.join(perfCacheOf(kernel.buildId), 'kallsyms');
  // The copy comes first, because the kernel is slow to print its list.
  for (const file of (await isRunningKernel(kernel.buildId)) ? [copy, '/proc/kallsyms'] : [copy]) {
    if (!(await statOrNull(file))?.isFile()) continue;
    const source = bytesSource(
      withoutModules(await readFile(file).catch(() => Buffer.of())),
      'kallsyms',
    );
    if (!(await addUnasked(trace, source, options))) return;
  }
}
