/** `--base`: prints what changed between the runs of two sides. */
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { quoted } from '../api/command-line.ts';
import { Comparison } from '../api/comparison.ts';
import type { ComparedRun, ComparedSummary, TableOptions } from '../api/comparison-types.ts';
import { TracedropError } from '../api/error.ts';
import { OPTIONS } from '../api/options.ts';
import type { Trace } from '../api/trace.ts';
import type { Options } from '../api/types.ts';
import { LEAVE_OUT, LEAVE_OUT_OUTLIERS } from './compare-flags.ts';
import { findRuns, namesOf, type RunFiles } from './compare-runs.ts';
import { compiledModule, MEMORY_BUDGET, printWarnings, readTrace } from './input.ts';
import { noteOmissions } from './omissions.ts';
import { print, printJson } from './output.ts';
import { type CompareRequest, type Request, usageError } from './request.ts';
import { loadSymbols } from './symbols.ts';
import { say } from './terminal.ts';

const GATE_STATUSES = { pass: 0, regression: 3, inconclusive: 4 };
const MAX_PROPOSALS = 12;

/** Is given each run's trace before it is closed, with that run's files and options. */
type OnRun = (trace: Trace, request: Request) => void;

function checkedComparison({
  action,
  compare,
  files,
  options,
  outputFileName,
}: Request): CompareRequest {
  if (!compare?.baseFiles.length) throw usageError('Name the trace to compare with: --base TRACE.');
  if (action !== 'export' && action !== 'html')
    throw usageError(`--base and --${action} cannot be used together.`);
  if (files.length === 0) throw usageError('Name a trace to compare with the base.');
  if ([...files, ...compare.baseFiles].filter((file) => file === '-').length > 1) {
    throw usageError('Only one of the traces can come from standard input.');
  }
  if (compare.table.failFloor !== undefined && compare.table.failOnRegression === undefined) {
    throw usageError('--fail-floor has no use without --fail-on-regression.');
  }
  if (options.includeProcessIds || options.includeProcessAndThreadIds) {
    throw usageError('Ids would keep the two runs apart. Pair processes with tags.');
  }
  if (!['-', 'profile.pb.gz'].includes(outputFileName)) {
    throw usageError('--base prints its table and writes no profile, so -o has no use.');
  }
  return compare;
}

async function aggregateOf(request: Request, label: string, onRun?: OnRun): Promise<Uint8Array> {
  try {
    const trace = await readTrace(request);
    // The search for symbols and the notes then read the aggregate's profile, which is built once.
    const options = { ...request.options, forComparison: true };
    await loadSymbols(trace, { ...request, options });
    const overview = printWarnings(trace, request.options, `${label}: `);
    noteOmissions(trace, options, overview, `${label}: `);
    const aggregate = trace.aggregate(request.options);
    onRun?.(trace, request);
    trace.close();
    return aggregate;
  } catch (cause) {
    if (!(cause instanceof TracedropError)) throw cause;
    throw new TracedropError(cause.code, `${label}: ${cause.message}`, { cause });
  }
}

/** A closed trace's memory is freed only by a collection, and V8 may let several pile up first. */
function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
}

/** Reads the runs one after another, so that only one trace is in memory at a time. */
async function aggregatesOf(
  request: Request,
  options: Options,
  runs: RunFiles[],
  side: string,
  onRun?: OnRun,
): Promise<Uint8Array[]> {
  const aggregates: Uint8Array[] = [];
  for (const { name, files } of runs) {
    const label = runs.length > 1 ? `${side}, ${name}` : side;
    // Reading a run adds the tags of its own tag file to its options.
    aggregates.push(
      await aggregateOf({ ...request, files, options: { ...options } }, label, onRun),
    );
    collectGarbage();
  }
  return aggregates;
}

function printFlags(note: string, lines: string[][]): void {
  const shell = process.platform === 'win32' ? 'windows' : 'posix';
  const texts = lines.filter((words) => words.length > 0).map((words) => quoted(words, shell));
  if (texts.length > 0) say(`note: ${note}`);
  for (const text of texts) say(`  ${text}`);
}

function printAdvice(comparison: Comparison, options: TableOptions, isCsv: boolean): void {
  const { facts, unitNote, verdictNote } = comparison.facts(options);
  // Markdown and JSON hold these themselves, and CSV has no place for them.
  if (isCsv) say(`note: ${unitNote} ${verdictNote}`);
  for (const { warning } of facts) {
    if (warning) say(`warning: ${warning}`);
  }
  const { pairs } = comparison.pairs(options);
  const proposals = pairs.filter(({ status }) => status === 'proposed').slice(0, MAX_PROPOSALS);
  const byPid = proposals.map(({ before, after, suggestedTag: tag }) => [
    '--base-tag-pid',
    `${before?.key}:${tag}`,
    '--tag-pid',
    `${after?.key}:${tag}`,
  ]);
  // A pid names a process in one run only.
  if ([options.beforeNames, options.afterNames].every((names) => names?.length === 1))
    printFlags('processes that share a frame are added up. Likely pairs:', byPid);
  const byRule = proposals.map(({ rules = [] }) => rules.flatMap((rule) => ['--tag-rule', rule]));
  printFlags('these rules give likely pairs a row each, in any run:', byRule);
}

function outliersOf({ runs }: ComparedSummary): TableOptions['leaveOut'] {
  const places = (side: ComparedRun[]): number[] =>
    side.flatMap((run, i) => (run.outlier ? i : []));
  return { before: places(runs.before), after: places(runs.after) };
}

function warnOfOutliers({ runs }: ComparedSummary): void {
  for (const side of ['before', 'after'] as const) {
    for (const { name, outlier, isLeftOut } of runs[side]) {
      const advice = isLeftOut ? 'It is left out.' : '--leave-out-outliers would leave it out.';
      if (outlier) say(`warning: ${side}, ${name}: ${outlier} ${advice}`);
    }
  }
}

/** The runs of the base, and those of the other side. */
export function findSides(request: Request): Promise<[RunFiles[], RunFiles[]]> {
  return findRuns(request, checkedComparison(request).baseFiles, LEAVE_OUT.valueIn(request) ?? []);
}

export interface Compared {
  comparison: Comparison;
  options: TableOptions;
}

export async function compareSides(
  request: Request,
  [before, after]: [RunFiles[], RunFiles[]],
  onRun?: OnRun,
): Promise<Compared> {
  const { baseOptions, table } = checkedComparison(request);
  const shared = OPTIONS.filter(({ baseFlag }) => !baseFlag).map(({ name }) => [
    name,
    request.options[name],
  ]);
  const comparison = await Comparison.create(
    await compiledModule(),
    await aggregatesOf(
      request,
      { ...Object.fromEntries(shared), ...baseOptions },
      before,
      'before',
      onRun,
    ),
    await aggregatesOf(request, request.options, after, 'after', onRun),
    { memoryBudget: MEMORY_BUDGET.valueIn(request) * 2 ** 20 },
  );
  const options: TableOptions = {
    ...table,
    beforeNames: before.map(({ name }) => name),
    afterNames: after.map(({ name }) => name),
    beforeName: namesOf(before),
    afterName: namesOf(after),
  };
  if (LEAVE_OUT_OUTLIERS.valueIn(request))
    options.leaveOut = outliersOf(comparison.summary(options));
  return { comparison, options };
}

/** Prints the table and its warnings, and sets the gate's exit status. */
export async function reportComparison(
  request: Request,
  { comparison, options }: Compared,
): Promise<void> {
  const { format } = checkedComparison(request);
  const summary = comparison.summary(options);
  if (format === 'csv') say(summary.headline);
  if (format === 'json') {
    await printJson(
      JSON.stringify({
        ...summary,
        ...comparison.facts(options),
        ...comparison.pairs(options),
        ...comparison.table(options),
      }),
    );
  } else {
    await print(comparison.text(format, options));
  }
  warnOfOutliers(summary);
  printAdvice(comparison, options, format === 'csv');
  if (!summary.gate) return;
  say(`${summary.gate.outcome}: ${summary.gate.reason}`);
  process.exitCode = GATE_STATUSES[summary.gate.outcome];
}

export async function printComparison(request: Request): Promise<void> {
  await reportComparison(request, await compareSides(request, await findSides(request)));
}
