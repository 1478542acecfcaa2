/** `--compat etwtopprof`: writes EtwToPprof's profile, and behaves as its command does. */
import path from 'node:path';
import { OPTIONS } from '../api/options.ts';
import type { Options } from '../api/types.ts';
import { listImageIds } from './commands/list-image-ids.ts';
import { printWarnings, readTrace } from './input.ts';
import { isStandardOutput, print, writeOutput } from './output.ts';
import { type Flag, type Request, usageError } from './request.ts';
import { loadSymbols } from './symbols.ts';
import { clearStatus, escapeControls, showStatus } from './terminal.ts';

export const COMPAT: Flag = {
  flag: 'compat',
  placeholder: 'etwtopprof',
  help: "Write EtwToPprof's profile and behave as its command does, to diff against its files.",
  apply({ values }, text): void {
    values.compat = text.toLowerCase();
    if (values.compat !== 'etwtopprof')
      throw usageError(`--compat takes etwtopprof, not "${text}".`);
  },
};

const DEFAULT_FILTER = `${OPTIONS.find(({ name }) => name === 'processFilter')?.default}`;

function checkFlags({ action, compare, options }: Request): void {
  const conflicts = {
    '--base': compare,
    [`--${action}`]: action !== 'export' && action !== 'listImageIds',
    '--threadTime': options.threadTime,
    '--criticalPath': options.criticalPath !== undefined,
    '--slice': options.slice,
    '--includeInterrupts': options.includeInterrupts,
    '--unknownFrames module': options.unknownFrames === 'module',
    ...Object.fromEntries(
      OPTIONS.filter(
        ({ name, stage }) => stage === 'transform' || name === 'tids' || name === 'excludeTids',
      ).map(({ name, flag }) => [`--${flag}`, options[name]]),
    ),
  };
  const [flag] = Object.entries(conflicts).find(([, isGiven]) => isGiven) ?? [];
  if (flag) throw usageError(`--compat etwtopprof and ${flag} cannot be used together.`);
}

function coreOptions(given: Options): Options {
  const options = { processFilter: DEFAULT_FILTER, ...given };
  // A range that ends before it starts selects nothing, and is no error.
  const isReversed = (given.timeEnd ?? Infinity) < (given.timeStart ?? 0);
  return isReversed ? { ...options, timeEnd: undefined, pids: [] } : options;
}

export async function runAsEtwToPprof(given: Request): Promise<void> {
  checkFlags(given);
  const request = { ...given, options: coreOptions(given.options) };
  if (request.action === 'listImageIds') return listImageIds.run(request);

  const { files, options, outputFileName } = request;
  const trace = await readTrace(request);
  await loadSymbols(trace, request);
  printWarnings(trace, options);
  showStatus('Exporting');
  const profile = trace.queryBytes('etwtopprof', {
    ...options,
    traceFileName: path.basename(files.find((file) => !/\.txt$/i.test(file)) ?? ''),
  });
  clearStatus();
  await writeOutput(outputFileName, [profile]);
  if (isStandardOutput(outputFileName)) return;
  await print(
    `Wrote ${profile.length.toLocaleString('en-US')} bytes to ${escapeControls(outputFileName)}\n`,
  );
}
