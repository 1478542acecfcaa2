/** Reads the files of a request into a trace, and prints the trace's warnings. */
import { readFile } from 'node:fs/promises';
import { TracedropError } from '../api/error.ts';
import { fileSource, pipeSource } from '../api/file-source.ts';
import { DEFAULT_MEMORY_BUDGET, MAX_MEMORY_BUDGET } from '../api/options.ts';
import type { Source } from '../api/source.ts';
import { Trace } from '../api/trace.ts';
import type { Options, Overview, TagList } from '../api/types.ts';
import { checkOutput } from './output.ts';
import { type Request, usageError, valueFlag } from './request.ts';
import { causeOf, clearStatus, say, showProgress } from './terminal.ts';

export const MEMORY_BUDGET = valueFlag({
  flag: 'memoryBudget',
  type: 'integer',
  min: 1,
  max: MAX_MEMORY_BUDGET,
  default: DEFAULT_MEMORY_BUDGET,
  placeholder: 'MIB',
  help: 'The memory that one trace may take.',
});

const MAX_SKIPPED_LINES = 10;

export function readError(name: string, cause: unknown): TracedropError {
  return new TracedropError('read-failed', `Cannot read ${name}: ${causeOf(cause)}.`, { cause });
}

async function openSource(name: string): Promise<Source> {
  if (name === '-') return pipeSource(process.stdin, 'standard input');
  try {
    return await fileSource(name);
  } catch (cause) {
    throw readError(name, cause);
  }
}

export function openSources({ files }: Request): Promise<Source[]> {
  if (files.length === 0) throw usageError('Name a trace to read.');
  return Promise.all(files.map(openSource));
}

let compiled: Promise<WebAssembly.Module> | undefined;

export function compiledModule(): Promise<WebAssembly.Module> {
  compiled ??= readFile(new URL('tracedrop.wasm', import.meta.url)).then(WebAssembly.compile);
  return compiled;
}

export async function createTrace(request: Request): Promise<Trace> {
  return Trace.create(await compiledModule(), {
    memoryBudget: MEMORY_BUDGET.valueIn(request) * 2 ** 20,
    autoUnwind: false,
  });
}

export async function readTrace(request: Request): Promise<Trace> {
  const { action, files, outputFileName, options, compare } = request;
  const sources = await openSources(request);
  if (action === 'export' && !compare) checkOutput(outputFileName, files);
  const trace = await createTrace(request);
  // Flags come later in the list, and so win over a file.
  const onTags = ({ tags, skipped }: TagList, { name }: Source): void => {
    options.tags = [...tags, ...(options.tags ?? [])];
    for (const line of skipped.slice(0, MAX_SKIPPED_LINES))
      say(`warning: ${name}: skipped, as not PID:TAG: ${line}`);
    const rest = skipped.length - MAX_SKIPPED_LINES;
    if (rest > 0) say(`warning: ${name}: skipped ${rest} more, as not PID:TAG.`);
  };
  await trace.addAll(sources, { options, onProgress: showProgress, onTags });
  clearStatus();
  return trace;
}

export function printWarnings(trace: Trace, options: Options, prefix = ''): Overview {
  const overview = trace.query('overview', { ...options, threads: false });
  for (const warning of [...overview.warnings, ...overview.optionWarnings]) {
    say(`warning: ${prefix}${warning}`);
  }
  return overview;
}

/** A listing covers all processes unless it is narrowed, so the default filter is no cause to warn. */
export function withAllProcesses(options: Options): Options {
  return options.pids ? options : { processFilter: '*', ...options };
}
