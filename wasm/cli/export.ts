/** What the program does without a command: it writes the trace as a pprof. */
import type { Trace } from '../api/trace.ts';
import type { Options } from '../api/types.ts';
import { GzipThread } from './gzip-thread.ts';
import { compiledModule, printWarnings, readTrace } from './input.ts';
import { noteOmissions } from './omissions.ts';
import { isStandardOutput, writeOutput } from './output.ts';
import type { Request } from './request.ts';
import { loadSymbols } from './symbols.ts';
import { clearStatus, say, showStatus, sizeText } from './terminal.ts';

/** Below this, starting a thread takes longer than compressing does. */
const SAMPLES_FOR_A_THREAD = 100_000;

/** Without wakers, a path's headline also names functions of threads that are not on it. */
function optionsForSymbols(trace: Trace, options: Options): Options {
  if (options.criticalPath === undefined) return options;
  const { threads, meanwhile } = trace.query('criticalPath', { ...options, pixels: 1 });
  if (meanwhile.length === 0) return options;
  const unselected = { criticalPath: undefined, pids: undefined, excludePids: undefined };
  const tids = [...threads, ...meanwhile].map(({ tid }) => tid);
  return { ...options, ...unselected, processFilter: '*', threadTime: true, tids, excludeTids: [] };
}

function printCriticalPath(trace: Trace, options: Options): void {
  const { headline, advice, notes } = trace.query('criticalPath', { ...options, pixels: 1 });
  say(headline);
  for (const note of advice ? [advice, ...notes] : notes) say(`note: ${note}`);
}

export async function exportProfile(request: Request): Promise<void> {
  const { options, outputFileName } = request;
  const trace = await readTrace(request);
  await loadSymbols(trace, { ...request, options: optionsForSymbols(trace, options) });
  const overview = printWarnings(trace, options);
  const starting =
    overview.selected.samples >= SAMPLES_FOR_A_THREAD
      ? GzipThread.start(await compiledModule())
      : null;
  noteOmissions(trace, options, overview);
  if (options.criticalPath !== undefined) printCriticalPath(trace, options);
  showStatus('Exporting');
  const gzip = await starting;
  const pieces = gzip
    ? await gzip.compress((write) =>
        trace.queryTo('pprof', { ...options, uncompressed: true }, write),
      )
    : [trace.pprof(options)];
  clearStatus();
  await writeOutput(outputFileName, pieces);
  if (process.stderr.isTTY && !isStandardOutput(outputFileName)) {
    const count = overview.processes.filter((row) => row.selected && row.active).length;
    const size = pieces.reduce((sum, piece) => sum + piece.length, 0);
    const contents = `${count} ${count === 1 ? 'process' : 'processes'}, ${sizeText(size)}`;
    say(`wrote ${outputFileName} (${contents})`);
  }
}
