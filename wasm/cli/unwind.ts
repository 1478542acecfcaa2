/** Unwinds a `--call-graph dwarf` recording, with the binaries that this machine has. */
import { stat } from 'node:fs/promises';
import type { Trace } from '../api/trace.ts';
import { rethrowFatal } from '../symbols/search.ts';
import { binariesOf, isLocalPath, openRegular, type TakenFiles } from './local-symbols.ts';
import { statOrNull } from './symbol-folders.ts';
import { clearStatus, showProgress } from './terminal.ts';

/** perf's clock and the monotonic one start a little apart, and drift. */
const CLOCK_SLACK_MS = 60_000;

/**
 * A time that the recording cannot have begun after. Copying a trace moves its date, but its own
 * clock still holds if this machine recorded it since it last started.
 */
async function latestStart(traceFile: string, startSinceBootMs: number): Promise<number> {
  const bootMs = Date.now() - Number(process.hrtime.bigint() / 1_000_000n);
  const writtenMs = (await statOrNull(traceFile))?.mtimeMs ?? 0;
  return Math.min(writtenMs, bootMs + startSinceBootMs + CLOCK_SLACK_MS);
}

/** A rebuilt file often gets its old inode back, so it must also be unchanged since the recording. */
async function isMappedFile(file: string, inode: string | null, startMs: number): Promise<boolean> {
  const stats = isLocalPath(file) ? await stat(file, { bigint: true }).catch(() => null) : null;
  return stats !== null && String(stats.ino) === inode && stats.ctimeMs <= startMs;
}

async function addIfItMatches(
  trace: Trace,
  taken: TakenFiles,
  file: string,
  name: string,
  checkedModule = 0,
): Promise<boolean> {
  const source = await openRegular(file, '\x7fELF');
  if (!source) return false;
  try {
    await trace.add({ ...source, name }, { options: { unasked: true, checkedModule } });
    await taken.add(file);
    return true;
  } catch (error) {
    rethrowFatal(error);
    return false;
  }
}

/**
 * Reads every mapped binary at once, since each that is found later costs another read of the trace.
 * perf records build ids only for files with samples of their own, so the inode tells the others.
 */
export async function addMappedBinaries(
  trace: Trace,
  traceFile: string,
  taken: TakenFiles,
): Promise<void> {
  const { modules, startSinceBootMs } = trace.query('unwinding');
  const lacking = new Map(modules.filter(({ hasTable }) => !hasTable).map((row) => [row.id, row]));
  if (lacking.size === 0) return;
  const startMs = await latestStart(traceFile, startSinceBootMs);
  for (const module of trace.query('modules').modules) {
    const { id, name, path, buildId } = module;
    const mapped = lacking.get(id);
    if (!mapped) continue;
    if (buildId) {
      for (const file of binariesOf(module))
        if (await addIfItMatches(trace, taken, file, name)) break;
    } else if (await isMappedFile(path, mapped.inode, startMs)) {
      await addIfItMatches(trace, taken, path, name, id);
    }
  }
}

/** Returns whether the stacks changed. */
export async function unwindStacks(trace: Trace): Promise<boolean> {
  const hasChanged = await trace.unwind({ onProgress: showProgress });
  clearStatus();
  return hasChanged;
}
