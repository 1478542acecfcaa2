/** Times the command line and the page on generated traces: `npm run bench -- [JOB... | all] [--megabytes N] [--runs N] [--floors]`. */
import { spawnSync } from 'node:child_process';
import { readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { PROGRAM } from '../support/paths';
import { CEILING_JOBS, checkCeilings } from './ceilings';
import { measureFloors } from './floors';
import { CACHE, input } from './inputs';
import type { Job } from './job';
import { JOBS } from './jobs';
import { PAGE_JOBS } from './page-jobs';
import { pprofTotal } from './pprof-samples';
import { median } from './usage';
import { measureVaried, VARIED_JOBS } from './varied-jobs';

const ALL_JOBS = [...JOBS, ...VARIED_JOBS, ...PAGE_JOBS, ...CEILING_JOBS];
/** Makes the program report its own peak memory, in KiB, on descriptor 3. Linux's maxRSS would count ours too. */
const REPORT_MEMORY = `data:text/javascript,import { readFileSync, writeSync } from 'node:fs';
  import { isMainThread } from 'node:worker_threads';
  function peak() {
    if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
    return parseInt(readFileSync('/proc/self/status', 'utf8').split('VmHWM:')[1]);
  }
  if (isMainThread) process.on('exit', () => writeSync(3, String(peak())));`;

function timed(command: string, args: string[]): { seconds: number; report: string } {
  const start = performance.now();
  const result = spawnSync(command, args, {
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
  const seconds = (performance.now() - start) / 1000;
  if (result.status !== 0)
    throw new Error(`${command} failed: ${result.error?.message ?? result.stderr}`);
  return { seconds, report: result.output[3] ?? '' };
}

/** Gives the seconds that the job's peer takes, or is null if there is none to run. */
function peerTimer({ peer }: Job, path: string): (() => number) | null {
  if (!peer) return null;
  const setting = peer.program.toUpperCase();
  const program = process.env[setting] || peer.program;
  if (!process.env[setting] && spawnSync(program, ['--version']).error) {
    console.log(`${program} is not timed: put it on PATH, or its path in ${setting}.`);
    return null;
  }
  return () => {
    const output = join(CACHE, `peer-${process.pid}.json.gz`);
    const { seconds } = timed(program, peer.args(path, output));
    rmSync(output, { force: true });
    return seconds;
  };
}

function measure(
  job: Job,
  megabytes: number,
  runs: number,
  hasFloors: boolean,
): Record<string, number> {
  const { path, total, facts, symbolFile } = input(job, megabytes);
  console.log(
    `${job.name}: ${Object.entries(facts)
      .map(([name, count]) => `${count.toLocaleString('en')} ${name}`)
      .join(', ')}`,
  );
  if (job.measure) return job.measure(path, runs);
  const output = join(CACHE, `${job.name}-${process.pid}.pb.gz`);
  const timePeer = peerTimer(job, path);
  const results = Array.from({ length: runs }, () => {
    const md5sum = timed('md5sum', [path]).seconds;
    const args = [
      '--import',
      REPORT_MEMORY,
      PROGRAM,
      '-p',
      '*',
      '-o',
      output,
      ...(job.flags ?? []),
      path,
      ...(symbolFile ? [symbolFile] : []),
    ];
    const { seconds, report } = timed(process.execPath, args);
    const exported = pprofTotal(readFileSync(output));
    rmSync(output);
    if (exported !== total)
      throw new Error(`${job.name}: exported ${exported}, but the trace holds ${total}`);
    return { md5sum, seconds, peak: Number(report) / 1024, peer: timePeer?.() ?? 0 };
  });
  const seconds = median(results.map((result) => result.seconds));
  const md5sum = median(results.map((result) => result.md5sum));
  const peer = median(results.map((result) => result.peer));
  const peak = Math.round(Math.max(...results.map((result) => result.peak)));
  const rounded = (value: number): number => Number(value.toFixed(2));
  return {
    'file (MB)': Math.round(statSync(path).size / 1e6),
    'tracedrop (s)': rounded(seconds),
    'md5sum (s)': rounded(md5sum),
    'x md5sum': rounded(seconds / md5sum),
    'peak (MiB)': peak,
    ...(hasFloors && measureFloors(path, peak, runs)),
    ...(timePeer && {
      [`${job.peer?.program} (s)`]: rounded(peer),
      'times as fast': rounded(peer / seconds),
    }),
  };
}

function usage(problem: string): never {
  console.error(
    `${problem}\nUsage: npm run bench -- [JOB... | all] [--megabytes N] [--runs N] [--floors]`,
  );
  console.error(`Jobs: ${ALL_JOBS.map((job) => job.name).join(', ')}`);
  process.exit(2);
}

function positive(text: string): number {
  return /^[1-9]\d*$/.test(text) ? Number(text) : usage(`${text} is not a positive whole number.`);
}

function chosenJobs(names: string[]): typeof ALL_JOBS {
  if (names.includes('all')) return ALL_JOBS;
  if (names.length === 0) return JOBS.slice(0, 1);
  return names.map(
    (name) => ALL_JOBS.find((job) => job.name === name) ?? usage(`There is no job ${name}.`),
  );
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    megabytes: { type: 'string' },
    runs: { type: 'string', default: '3' },
    floors: { type: 'boolean', default: false },
  },
});
const runs = positive(values.runs);
const rows: Record<string, Record<string, number>> = {};
const jobs = chosenJobs(positionals);
for (const job of jobs) {
  if ('timings' in job) {
    if (!(await checkCeilings(job))) process.exitCode = 1;
    continue;
  }
  const megabytes = values.megabytes ? positive(values.megabytes) : job.megabytes;
  if ('measureInPage' in job || 'measureOnce' in job) {
    // Each of these has columns of its own, so it gets a table of its own.
    const figures = Object.entries(
      await ('measureOnce' in job
        ? measureVaried(job, megabytes, runs)
        : job.measureInPage(megabytes, runs)),
    );
    const row = figures.map(([name, value]) => [name, Number(value.toPrecision(3))]);
    console.table({ [job.name]: Object.fromEntries(row) });
  } else rows[job.name] = measure(job, megabytes, runs, values.floors);
}
if (Object.keys(rows).length > 0) console.table(rows);
if (jobs.some((job) => 'megabytes' in job))
  console.log(`Times are medians of ${runs}. Every run added up to its generator's total.`);
