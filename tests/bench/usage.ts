import { outputOf } from '../support/programs';
import { item } from '../writers/bytes';

export interface Usage {
  seconds: number;
  cpuSeconds: number;
  peakMiB: number;
}

/** Node.js cannot ask what a child used, and a child's peak would count this process's own. */
const MEASURE = `
import json, resource, subprocess, sys, time
start = time.monotonic()
subprocess.run(sys.argv[3:], stdin=open(sys.argv[1]), stdout=open(sys.argv[2], 'w'), check=True)
seconds = time.monotonic() - start
used = resource.getrusage(resource.RUSAGE_CHILDREN)
unit = 2 ** 20 if sys.platform == 'darwin' else 2 ** 10
print(json.dumps(dict(
  seconds=seconds, cpuSeconds=used.ru_utime + used.ru_stime, peakMiB=used.ru_maxrss / unit)))`;

/** Runs any program as a whole process, with files as its standard input and output. */
export function usageOf(
  command: string[],
  { input = '/dev/null', output = '/dev/null' } = {},
): Usage {
  return JSON.parse(outputOf('python3', ['-c', MEASURE, input, output, ...command]));
}

export function median(values: number[]): number {
  return item(
    values.toSorted((a, b) => a - b),
    values.length >> 1,
  );
}
